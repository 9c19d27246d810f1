"""Build, mark and return autograded courseworks, on top of nbgrader."""

import sys

from courseware.moved import MovedModules

# First, or a module of a moved package would be loaded again under its old name.
sys.meta_path.insert(0, MovedModules())
