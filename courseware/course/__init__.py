"""The course in a folder: its configuration, its layout and its source notebooks."""

import copy
import json
import re
from functools import cached_property
from pathlib import Path

import nbformat
from nbgrader import preprocessors, utils
from nbgrader.coursedir import CourseDirectory
from nbgrader.nbgraderformat import MetadataValidator
from traitlets import TraitError
from traitlets.config import Config, PyFileConfigLoader

from courseware import files
from courseware.errors import CourseError
from courseware.model.coursework import Cell, Coursework, Role
from courseware.model.statements import binds
from courseware.settings import Examiner

CONFIG_FILE = "nbgrader_config.py"


class Course:
    def __init__(self, root: Path, config: Config | None = None) -> None:
        self.root = root.resolve()
        self.config = _load_config(self.root) if config is None else config
        try:
            self.directory = CourseDirectory(config=self.config, root=str(self.root))
            self.settings = Examiner(config=self.config)
        except TraitError as error:
            raise CourseError(f"{CONFIG_FILE} has a wrong value: {error}") from None
        self.source = self.root / self.directory.source_directory
        self.release = self.root / self.directory.release_directory
        self.submitted = self.root / self.directory.submitted_directory
        self.autograded = self.root / self.directory.autograded_directory
        self.feedback = self.root / self.directory.feedback_directory
        self.solutions = self.root / "solutions"
        self.reports = self.root / "reports"
        self._loaded: dict[str, Coursework] = {}

    @cached_property
    def names(self) -> list[str]:
        found = [p.stem for p in self.source.glob("*/*.ipynb") if p.stem == p.parent.name]
        return sorted(found, key=lambda name: (len(name), name))

    def coursework(self, name: str) -> Coursework:
        if name not in self.names:
            known = ", ".join(self.names) or "none yet"
            raise CourseError(f"There is no coursework called {name!r}. This course has: {known}.")
        if name not in self._loaded:
            self._loaded[name] = self._load(name)
        return self._loaded[name]

    def students(self, coursework: Coursework) -> list[str]:
        folders = self.submitted.glob(f"*/{coursework.name}")
        return sorted(folder.parent.name for folder in folders if folder.is_dir())

    def marked_path(self, student: str, coursework: Coursework) -> Path:
        return self.autograded / student / coursework.name / f"{coursework.name}.ipynb"

    def _load(self, name: str) -> Coursework:
        path = self.source / name / f"{name}.ipynb"
        try:
            source = nbformat.read(path, as_version=4)
            MetadataValidator().validate_nb(source)
            master = self._through(source, "LockCells", "ClearSolutions", "ComputeChecksums")
            released = self._through(master, "ClearHiddenTests", "ClearMarkScheme")
        except (ValueError, RuntimeError, nbformat.ValidationError) as error:
            first_line = str(error).split("\n")[0]
            raise CourseError(f"{path.relative_to(self.root)} is not valid: {first_line}") from None
        cells = tuple(
            Cell(
                id=cell.get("id", f"cell-{number}"),
                role=_role(cell),
                cell_type=cell.cell_type,
                source=cell.source,
                master=master.cells[number].source,
                released=released.cells[number].source,
                metadata=_plain(master.cells[number].metadata),
                attachments={
                    file: "".join(next(iter(bundle.values()), ""))
                    for file, bundle in cell.get("attachments", {}).items()
                },
            )
            for number, cell in enumerate(source.cells)
        )
        beside = {k: v for k, v in files.read_all(path.parent).items() if not k.endswith(".ipynb")}
        metadata = {key: source.metadata[key] for key in ["kernelspec"] if key in source.metadata}
        coursework = Coursework(name, cells, _plain(metadata), beside)
        _check(coursework)
        return coursework

    def _through(self, notebook: nbformat.NotebookNode, *steps: str) -> nbformat.NotebookNode:
        notebook = copy.deepcopy(notebook)
        for step in steps:
            notebook, _ = getattr(preprocessors, step)(config=self.config).preprocess(notebook, {})
        return notebook


def _load_config(root: Path) -> Config:
    if not (root / CONFIG_FILE).is_file():
        raise CourseError(
            f"This folder is not a course: it has no {CONFIG_FILE}. "
            "Change to the course's folder, or make one with `courseware init DIR`."
        )
    try:
        return PyFileConfigLoader(CONFIG_FILE, str(root)).load_config()
    except Exception as error:
        raise CourseError(f"{CONFIG_FILE} does not run: {error!r}") from None


def _plain(node: object) -> dict[str, object]:
    """Without nbformat's classes, which the examiner would have to import."""
    return dict(json.loads(json.dumps(node)))


def _role(cell: nbformat.NotebookNode) -> Role:
    if utils.is_task(cell):
        return Role.SCHEME
    if utils.is_solution(cell):
        return Role.ANSWER
    if utils.is_grade(cell):
        return Role.TEST
    if cell.cell_type != "code":
        return Role.PROSE
    return Role.ILLUSTRATION if "illustration" in cell.metadata.get("tags", []) else Role.GIVEN


def _check(coursework: Coursework) -> None:
    """Refuse the slips that would leak an answer or make a mark meaningless."""
    tests = [test for exercise in coursework.exercises for test in exercise.tests]
    exercises = {exercise.answer: exercise for exercise in coursework.exercises}
    for cell in coursework.cells:
        exercise, problem = exercises.get(cell), None
        if re.search(r"(?im)^\s*(#{2,}|={2,}) *(BEGIN|END) +(SOL|HID|MARK|TEST)", cell.released):
            problem = "has a misspelt marker, so its hidden part would reach students"
        elif cell.role is Role.TEST and cell not in tests:
            problem = "is not named test_ID or test_ID-CRITERION after an answer cell"
        elif cell.role is Role.SCHEME and cell.points:
            problem = "is a task with points; put the points on the answer cell beside it"
        elif cell.role is Role.ILLUSTRATION and any(n[0] != "_" for n in binds(cell.source)):
            problem = "is not run in marking, so the names that it defines must start with _"
        elif exercise and exercise.by_person and exercise.tests:
            problem = "is marked by a person, so it cannot have tests too"
        elif exercise and not exercise.by_person and exercise.id not in exercise.names:
            problem = f"must define {exercise.id}, and have a test cell that reads it"
        if problem:
            raise CourseError(f"In {coursework.name}, cell {cell.name} {problem}.")
