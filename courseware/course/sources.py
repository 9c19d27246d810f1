"""Read a folder of source/ as a coursework, through nbgrader's own steps."""

import copy
import json
import logging
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbgrader import preprocessors, utils
from nbgrader.coursedir import CourseDirectory
from nbgrader.nbgraderformat import MetadataValidator, SchemaTooOldError
from traitlets.config import Config

from courseware.course import checks_package, like_model, rules
from courseware.course.autotests import Autotests
from courseware.course.past_builds import PastBuilds
from courseware.course.support_files import SupportFiles
from courseware.errors import CourseError
from courseware.model.coursework import (
    Cell,
    Coursework,
    Json,
    Role,
    Way,
    digest,
    digest_data,
)
from courseware.model.exercises import keeps_our_convention

HIDDEN = "hidden/"  # the folder, beside a notebook, of files for its tests alone
TO_MASTER = ["LockCells", "ClearSolutions", "ComputeChecksums"]
TO_RELEASED = ["ClearHiddenTests", "ClearMarkScheme"]
QUIET = logging.Logger("nbgrader's steps", logging.CRITICAL)  # they would print model answers


@dataclass(frozen=True)
class Draft:
    coursework: Coursework
    notebooks: dict[str, NotebookNode]  # with header, footer and AUTOTEST's tests
    history: PastBuilds  # as a build of it would leave this
    problems: list[str]
    warnings: list[str]


class Source:
    def __init__(self, directory: CourseDirectory, config: Config, name: str) -> None:
        self.name, self._config, self._root = name, config, Path(directory.root)
        self._folder = self._root / directory.source_directory / name
        self._support = SupportFiles(self._folder, self._root, directory.ignore, config)
        found = sorted(self._folder.glob("[!.]*.ipynb"))
        self.paths = {path.stem: path for path in found if not self._support.ignores(path)}
        self._problems: list[str] = []

    def imports_checks(self) -> bool:
        """Whether its notebooks, or the modules beside them, use our package."""
        notebooks = map(self._read, self.paths.values())
        code = [cell.source for one in notebooks for cell in one.cells if cell.cell_type == "code"]
        modules = set(self._folder.glob("*.py")).difference(checks_package.copy_in(self._folder))
        code += [path.read_text("utf-8", "replace") for path in modules if path.is_file()]
        is_imported = any(map(checks_package.IMPORT.search, code))
        return is_imported and not checks_package.is_the_lecturers(self._folder)

    def draft(self, way: Way, past: PastBuilds, barred: list[str], outline: bool) -> Draft:
        is_examined, is_conventional = way is Way.EXAMINED, self._is_conventional(way)
        paths = {self.name: self.paths[self.name]} if is_conventional else self.paths
        apart = [*paths.values(), *checks_package.copy_in(self._folder)]
        stored, left_out = ({}, {}) if outline else self._support.read(is_conventional, apart)
        withheld = {n: stored[n] for n in stored if n.startswith(HIDDEN) or n in past.withheld}
        support_files = {name: data for name, data in stored.items() if name not in withheld}
        if not outline and self.imports_checks():
            support_files |= checks_package.for_release(barred if is_examined else [])
        header, footer = self._ends()
        autotests = Autotests(self._config, past.autotests)
        notebooks, cells = {}, list[Cell]()
        for name, path in paths.items():
            notebooks[name] = notebook = self._read(path)
            own = notebook.cells
            notebook.cells = [*copy.deepcopy(header), *own, *copy.deepcopy(footer)]
            if not outline:
                autotests.written |= like_model.write_out(
                    notebook, self._shown(path), stored, self._config, past.autotests
                )
                autotests.write_out(
                    notebook, self._shown(path), support_files | withheld, self._root
                )
            label = "" if list(paths) == [self.name] else name
            cells += self._cells(
                own if is_conventional else notebook.cells, label, way, is_conventional, cells
            )

        first = next(iter(notebooks.values())).metadata
        metadata = _plain({key: first[key] for key in ["kernelspec"] if key in first})
        ignoring = preprocessors.IgnorePattern(config=self._config)
        coursework = Coursework(
            self.name,
            tuple(cells),
            metadata,
            support_files,
            way,
            harmless=ignoring.pattern if ignoring.enabled else "",
            failing_tests=frozenset(past.failing_tests),
            withheld=withheld,
            is_conventional=is_conventional,
            editable=self._config.Autograde.get("exclude_overwriting", {}).get(self.name, []),
            survey=past.survey,
        )
        if not cells:
            raise CourseError(f"{self._shown(self._folder)} has no cells.")
        history = replace(past, way=way, autotests=autotests.written, generated=True)
        if not outline:
            coursework = replace(coursework, files_digest=digest_data(stored))
        warnings = [
            f"{self._shown(path)} is left out of the release: {why}."
            for path, why in left_out.items()
        ]
        problems = self._problems + rules.problems(coursework)
        return Draft(coursework, notebooks, history, problems, warnings)

    def _is_conventional(self, way: Way) -> bool:
        """Whether it is one notebook with our ids.

        Beside one that imports `checks`, others are taken for the lecturer's own.
        """
        if way is Way.ORDINARY or self.name not in self.paths:
            return False
        nodes = self._read(self.paths[self.name]).cells
        cells = [Cell("", _role(n, way), n.cell_type, n.source, "", "", n.metadata) for n in nodes]
        return keeps_our_convention(cells) and (len(self.paths) == 1 or self.imports_checks())

    def _ends(self) -> list[list[NotebookNode]]:
        ends = preprocessors.IncludeHeaderFooter(config=self._config)
        names = [ends.header, ends.footer] if ends.enabled else ["", ""]
        return [self._read(self._root / name).cells if name else [] for name in names]

    def _shown(self, path: Path) -> str:
        return str(path.relative_to(self._root) if path.is_relative_to(self._root) else path)

    def _read(self, path: Path) -> NotebookNode:
        try:  # without nbformat's repairs, which give cells new random ids on every reading
            notebook = nbformat.convert(nbformat.reader.reads(path.read_text("utf-8")), 4)
        except (ValueError, AttributeError, FileNotFoundError, nbformat.ValidationError) as error:
            raise CourseError(f"{self._shown(path)} is not valid: {_cause(error)}") from None
        kernel, info = (notebook.metadata.get(key, {}) for key in ("kernelspec", "language_info"))
        language = kernel.get("language") or info.get("name") or "python"
        if language.lower() != "python" and path.parent == self._folder:
            raise CourseError(
                f"{self._shown(path)} is in {language}, and courseware can run only Python. "
                "Use nbgrader itself for it, and give `courseware build` the names of the others."
            )
        return notebook

    def _cells(
        self,
        nodes: list[NotebookNode],
        notebook: str,
        way: Way,
        is_conventional: bool,
        earlier: list[Cell],
    ) -> list[Cell]:
        config = copy.deepcopy(self._config)
        config.ClearMarkScheme.check_attachment_leakage = False  # the release leaves them out
        steps = {
            name: getattr(preprocessors, name)(config=config, log=QUIET)
            for name in TO_MASTER + TO_RELEASED
        }
        cells, taken = [], {cell.id for cell in earlier}
        for number, node in enumerate(nodes):
            master, released, problem = copy.deepcopy(node), "", None
            try:
                _validate(master.cell_type, master.source, json.dumps(master.metadata))
                for name in TO_MASTER:
                    steps[name].preprocess_cell(master, {"language": "python"}, number)
                cleared = copy.deepcopy(master)
                for name in TO_RELEASED:
                    steps[name].preprocess_cell(cleared, {}, number)
                released = cleared.source
            except SchemaTooOldError:
                raise CourseError(
                    f"{self.name} has nbgrader's older metadata. Run `nbgrader update .` first."
                ) from None
            except (RuntimeError, nbformat.ValidationError) as error:
                problem = _cause(error)
            role = _role(node, way)
            if (
                not is_conventional
                and role in (Role.GIVEN, Role.PROSE)
                and not utils.is_locked(node)
            ):
                master.metadata.pop("nbgrader", None)  # left behind when a cell's type was cleared
            id_ = node.get("id") or (f"cell-{number}" if is_conventional else "")
            while not id_ or id_ in taken:  # not by position, which new prose would change
                tags = master.metadata.get("nbgrader", {})
                id_ = digest([notebook, id_, tags.get("grade_id", node.source)])[:12]
            taken.add(id_)
            pictures = {
                file: "".join(next(iter(bundle.values()), ""))
                for file, bundle in node.get("attachments", {}).items()
            }
            texts, metadata = (node.source, master.source, released), _plain(master.metadata)
            cells.append(Cell(id_, role, node.cell_type, *texts, metadata, notebook, pictures))
            if problem:
                where = rules.place(self.name, cells[-1], number)
                self._problems.append(f"{where} is not valid: {problem}")
        return cells


@lru_cache(maxsize=1024)
def _validate(cell_type: str, source: str, metadata: str) -> None:
    """Check a cell's metadata. nbgrader is slow at it, and a command reads a source many times."""
    cell = {"cell_type": cell_type, "metadata": json.loads(metadata), "source": source}
    MetadataValidator().validate_cell(nbformat.from_dict(cell))


def _cause(error: Exception) -> str:
    return str(error).strip().split("\n")[0]


def _plain(node: object) -> Json:
    """A copy without nbformat's classes, which the examiner would have to import."""
    return dict(json.loads(json.dumps(node)))


def _role(cell: NotebookNode, way: Way) -> Role:
    if utils.is_task(cell):
        return Role.SCHEME
    if utils.is_solution(cell):
        return Role.ANSWER
    if utils.is_grade(cell):
        return Role.TEST
    if cell.cell_type != "code":
        return Role.PROSE
    tags = cell.metadata.get("tags", [])
    is_skipped = "skip-execution" in tags or way is Way.EXAMINED and "illustration" in tags
    return Role.ILLUSTRATION if is_skipped else Role.GIVEN
