"""From a student's files to the course's cells with their work in place."""
