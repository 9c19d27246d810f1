"""Marks as the gradebook holds them: saving, reading, rubrics and lateness."""
