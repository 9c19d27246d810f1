"""Build, mark and return autograded courseworks, on top of nbgrader."""
