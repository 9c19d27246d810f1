"""Make the worked solutions: the model answers, run, without hidden tests or mark schemes."""

import json
import re
import tempfile
from pathlib import Path

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError

from courseware import files
from courseware.course import Course
from courseware.errors import CourseError
from courseware.model.coursework import Coursework, Role


def make(course: Course, coursework: Coursework) -> dict[str, bytes]:
    name = f"{coursework.name}.ipynb"
    if is_current(course, coursework):  # running it again would change only fonts and rounding
        return files.read_all(course.solutions / coursework.name)
    notebook = _unexecuted(coursework)
    with tempfile.TemporaryDirectory() as scratch:
        files.write_all(Path(scratch), coursework.files)
        _execute(notebook, coursework, Path(scratch), course.settings.cell_seconds)
    notebook.metadata = nbformat.from_dict(coursework.metadata)
    return {name: nbformat.writes(notebook).encode() + b"\n", **coursework.files}


def is_current(course: Course, coursework: Coursework) -> bool:
    present = files.read_all(course.solutions / coursework.name)
    try:
        cells = json.loads(present.pop(f"{coursework.name}.ipynb"))["cells"]
    except (KeyError, ValueError):
        return False
    wanted = [(cell.id, cell.source) for cell in _unexecuted(coursework).cells]
    has_run = all(cell.get("execution_count", True) for cell in cells)
    same_cells = [(cell.get("id"), "".join(cell["source"])) for cell in cells] == wanted
    return has_run and same_cells and present == coursework.files


def _unexecuted(coursework: Coursework) -> nbformat.NotebookNode:
    cells = []
    for cell in coursework.cells:
        source = cell.released
        if cell.role is Role.ANSWER:
            source = re.sub(r"(?m)^.*(BEGIN|END) SOLUTION.*\n?", "", cell.source)
        new = (
            nbformat.v4.new_code_cell if cell.cell_type == "code" else nbformat.v4.new_markdown_cell
        )
        if cell.role is not Role.SCHEME:
            cells.append(new(source.strip(), id=cell.id))
    return nbformat.v4.new_notebook(cells=cells)


def _execute(
    notebook: nbformat.NotebookNode, coursework: Coursework, folder: Path, seconds: float
) -> None:
    # With no kernel folders to search, `python3` is this very Python.
    specs = KernelSpecManager(kernel_dirs=[])
    manager = AsyncKernelManager(kernel_spec_manager=specs, transport="ipc", ip=str(folder / ".k"))
    client = NotebookClient(notebook, manager, record_timing=False, coalesce_streams=True)
    client.timeout, client.extra_arguments = int(seconds) + 30, ["--log-level=ERROR"]
    try:
        client.execute(cwd=folder, cleanup_kc=True)
    except (CellExecutionError, CellTimeoutError, DeadKernelError) as error:
        last = [cell.id for cell in notebook.cells if cell.get("execution_count")][-1:]
        name = next((cell.name for cell in coursework.cells if cell.id in last), "1")
        cause = "it did not finish"
        if isinstance(error, CellExecutionError):
            cause = f"{error.ename}: {error.evalue}"
        raise CourseError(
            f"In {coursework.name}, cell {name} fails in the solutions: {cause}"
        ) from None
    for cell in notebook.cells:  # warnings quote paths of this machine
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
