"""Who wrote this? A shortlist of work that is alike, and questions on a student's own code."""
