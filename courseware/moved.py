"""Keep the import paths of release 1 working."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

# An old module that was divided has the names of all its parts.
MOVED = {
    "archives": "submissions.archives",
    "coursework": "model.coursework",
    "examining.arranging": "submissions.arranging",
    "examining.codec": "sandbox.codec",
    "examining.confinement": "sandbox.confinement",
    "examining.connection": "sandbox.connection",
    "examining.kernel": "sandbox.kernel",
    "examining.marked": "examining.marked_notebook",
    "examining.nursery": "sandbox.nursery",
    "examining.repair": "submissions.repair",
    "examining.session": "sandbox.session",
    "examining.testing": "examining.tester",
    "examining.watchdog": "sandbox.watchdog",
    "finding": "submissions.locating",
    "gradebook": "marks.gradebook",
    "markup": "pages.markdown",
    "pieces": "model.pieces",
    "platforms": "lms.downloads",
    "pool": "examining.pool",
    "results": "marks.results marks.marked_files",
    "sheets": "lms.spreadsheet",
    "solutions": "course.solutions",
    "statements": "model.statements",
    "submission": "submissions.submission",
    "worksheets": "lms.filling lms.moodle lms.canvas lms.table",
}


class MovedModules:
    """An import hook. A module that only moved is the very same object under both names."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        package, _dot, old = name.partition(".")
        return ModuleSpec(name, self) if package == "courseware" and old in MOVED else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        names = MOVED[module.__name__.partition(".")[2]].split()
        parts = [import_module(f"courseware.{name}") for name in names]
        if len(parts) == 1:
            sys.modules[module.__name__] = parts[0]
        for part in parts:
            vars(module).update({k: v for k, v in vars(part).items() if not k.startswith("__")})
