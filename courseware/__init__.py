"""Build, mark and return autograded courseworks, on top of nbgrader."""

import sys

from courseware.moved import MovedModules

sys.meta_path.append(MovedModules())
