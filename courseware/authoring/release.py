"""Make what students are given."""

import copy
import html
import io
import re
import zipfile
from collections.abc import Iterable
from urllib.parse import unquote

import nbformat
from nbformat import NotebookNode
from nbgrader import preprocessors
from nbgrader.converters import GenerateAssignment
from traitlets.utils.importstring import import_item

from courseware.authoring.last_step import files_for_students
from courseware.course import Course, rules
from courseware.course.delimiters import Delimiters
from courseware.course.sources import QUIET
from courseware.errors import CourseError
from courseware.model.coursework import Coursework, digest

# Reading the source has done the first two, and the gradebook is brought up to date separately.
DONE = (preprocessors.IncludeHeaderFooter, preprocessors.InstantiateTests, preprocessors.SaveCells)


def make_release(
    course: Course, coursework: Coursework, notebooks: dict[str, NotebookNode] | None = None
) -> dict[str, bytes]:
    """Run nbgrader's steps, but not its converter, which reads a folder's name as a pattern."""
    if faults := delimiter_faults(course, coursework):
        raise CourseError("\n".join(faults))
    config = copy.deepcopy(course.config)
    # Cells' own records of when they ran must not reach students.
    config.ClearOutput.remove_metadata_fields = {"collapsed", "scrolled", "execution"}
    config.ClearMarkScheme.check_attachment_leakage = False
    listed = GenerateAssignment(course.directory, config=config).preprocessors
    steps = [import_item(step) if isinstance(step, str) else step for step in listed]
    steps = [step(config=config, log=QUIET) if isinstance(step, type) else step for step in steps]
    released = {}
    for name, source in (
        notebooks or course.draft(coursework.name, coursework.way).notebooks
    ).items():
        notebook = copy.deepcopy(source)
        names = {"assignment": coursework.name, "notebook": name, "student": "."}
        resources = {"nbgrader": names, "metadata": {"path": str(course.source / coursework.name)}}
        try:
            for step in steps:
                if not isinstance(step, DONE):
                    notebook, resources = step(notebook, resources)
        except (ValueError, RuntimeError, nbformat.ValidationError) as error:
            raise CourseError(f"nbgrader could not release {coursework.name}: {error}") from None
        released[f"{name}.ipynb"] = nbformat.writes(_tidied(notebook)).encode() + b"\n"
    return released | files_for_students(course, coursework)


def delimiter_faults(course: Course, coursework: Coursework) -> list[str]:
    """The misspelt or unpaired delimiters. They stop a release, but not its marking."""
    delimiters = Delimiters(course.config)
    return [
        f"{rules.where(coursework, cell)} {fault}"
        for cell in coursework.cells
        if (fault := delimiters.fault_in(cell.source, cell.cell_type))
    ]


def _tidied(notebook: NotebookNode) -> NotebookNode:
    """The notebook without what may hold an answer: widgets' state and unshown pictures."""
    kernel = {key: value for key, value in notebook.metadata.items() if key == "kernelspec"}
    notebook.metadata = nbformat.from_dict({**kernel, "language_info": {"name": "python"}})
    ids = set()
    for number, cell in enumerate(notebook.cells):
        if pictures := cell.pop("attachments", None):
            if kept := shown_in(cell.source, pictures):
                cell.attachments = {name: pictures[name] for name in kept}
        if notebook.nbformat_minor < 5:  # a header may be older or newer than the notebook
            cell.pop("id", None)
        elif "id" not in cell or cell.id in ids:
            cell.id = digest([number, cell.source])[:12]
        ids.add(cell.get("id"))
    return notebook


def shown_in(markdown: str, attachments: Iterable[str]) -> list[str]:
    text = f"{markdown}\n{unquote(html.unescape(markdown))}"
    return [
        name for name in attachments if re.search(rf"attachment:{re.escape(name)}(?![\w.])", text)
    ]


def make_zip(name: str, contents: dict[str, bytes]) -> bytes:
    """Zip a release, undated and uncompressed, so that every machine makes the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, data in sorted(contents.items()):
            entry = zipfile.ZipInfo(f"{name}/{path}")
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, data)
    return buffer.getvalue()
