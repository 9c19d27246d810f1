"""Run nbgrader itself, and read marks as it stores them."""

import os
import subprocess
import sys
from pathlib import Path

import nbgrader
from nbgrader.api import Gradebook

EXAMPLE = Path(nbgrader.__file__).parent / "docs/source/user_guide"
# nbgrader's Python interface does what its commands do, and starts only once.
SCRIPT = """
import sys
sys.modules["rfc3987_syntax"] = None
from nbgrader.apps import NbGraderAPI
from traitlets.config import PyFileConfigLoader

api = NbGraderAPI(config=PyFileConfigLoader("nbgrader_config.py", ".").load_config())
for step in sys.argv[1:]:
    name, _, student = step.partition("/")
    result = api.autograde(name, student) if student else api.generate_assignment(name)
    assert result["success"], result
    print(result.get("log", ""))
"""


def run(root, *steps):
    """A step is NAME, to generate it, or NAME/STUDENT, which is formgrader's Autograde button."""
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    words, env = [sys.executable, "-c", SCRIPT, *steps], {**os.environ, "PATH": path}
    done = subprocess.run(words, cwd=root, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


def marks(root, name):
    """By student, then by notebook and cell. None awaits a person."""
    with Gradebook(f"sqlite:///{root / 'gradebook.db'}") as book:
        return {
            one.student.id: {
                f"{notebook.name}/{grade.name}": grade.auto_score
                for notebook in one.notebooks
                for grade in notebook.grades
            }
            for one in book.find_assignment(name).submissions
        }
