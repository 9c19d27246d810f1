"""Mark an examined coursework, whose tests run outside the student's kernel."""
