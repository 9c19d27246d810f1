"""What becomes of students' records: a past year's archive, and erasure."""
