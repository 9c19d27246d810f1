"""Turn one submitted notebook into a marked one, away from the gradebook.

Nothing here imports nbgrader or nbformat, which would add two seconds to every submission.
"""
