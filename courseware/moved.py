"""Keep the import paths of earlier versions working."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

# An old module that was divided has the names of all its parts.
MOVED = {
    "archives": "submissions.archives",
    "course.linking": "authoring.linking",
    "course.release": "authoring.release",
    "course.solutions": "authoring.solutions",
    "course.trial": "authoring.trial",
    "coursework": "model.coursework",
    "examining.arranging": "submissions.arranging",
    "examining.causes": "examining.examined.causes",
    "examining.codec": "sandbox.codec",
    "examining.confinement": "sandbox.confinement",
    "examining.connection": "sandbox.connection",
    "examining.edits": "edits",
    "examining.edits.code": "edits.code",
    "examining.edits.expressions": "edits.expressions",
    "examining.edits.lines": "edits.lines",
    "examining.edits.names": "edits.names",
    "examining.edits.syntax": "edits.syntax",
    "examining.examiner": "examining.examined.examiner",
    "examining.kernel": "sandbox.kernel",
    "examining.marked": "examining.marked_notebook",
    "examining.nursery": "sandbox.nursery",
    "examining.ordinary_repair": "examining.ordinary.repair",
    "examining.ordinary_running": "examining.ordinary.running",
    "examining.ordinary_scoring": "examining.ordinary.scoring",
    "examining.remarks": "examining.wording",
    "examining.repair": "submissions.repair",
    "examining.runs": "examining.examined.runs",
    "examining.session": "sandbox.session",
    "examining.slips": "examining.examined.slips",
    "examining.steps": "examining.examined.steps",
    "examining.tester": "examining.examined.tester",
    "examining.testing": "examining.examined.tester",
    "examining.trials": "examining.examined.trials",
    "examining.watchdog": "sandbox.watchdog",
    "finding": "submissions.locating",
    "gradebook": "marks.gradebook",
    "lms.spreadsheet": "text.spreadsheet",
    "marks.delays": "marks.lateness.delays",
    "marks.late_table": "marks.lateness.late_table",
    "marks.times": "marks.lateness.times",
    "markup": "text.markdown",
    "pages.formulas": "text.formulas",
    "pages.markdown": "text.markdown",
    "pages.reviewing": "reviewing",
    "pages.reviewing.answers": "reviewing.answers",
    "pages.reviewing.desk": "reviewing.desk",
    "pages.reviewing.listing": "reviewing.listing",
    "pages.reviewing.question": "reviewing.question",
    "pages.reviewing.routes": "reviewing.routes",
    "pieces": "model.pieces",
    "platforms": "lms.downloads",
    "pool": "examining.pool",
    "proving": "authoring.proving",
    "proving.bank": "authoring.proving.bank",
    "proving.judge": "authoring.proving.judge",
    "results": "marks.results marks.marked_files",
    "sheets": "text.spreadsheet",
    "solutions": "authoring.solutions",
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
