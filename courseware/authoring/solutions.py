"""Make the worked solutions: the model answers, run, without hidden tests or mark schemes."""

import json
import mimetypes
import tempfile
from contextlib import suppress
from pathlib import Path

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbgrader.preprocessors import ClearSolutions

from courseware import files
from courseware.authoring.generated import OURS
from courseware.authoring.last_step import REQUIREMENTS, files_for_the_last_step
from courseware.authoring.release import shown_in
from courseware.course import Course
from courseware.model.coursework import Cell, Coursework, Json, Role


def make(course: Course, coursework: Coursework) -> tuple[dict[str, bytes], dict[Cell, str]]:
    """Return the files, and what went wrong in each cell that failed."""
    limits = course.limits(coursework)
    support_files = coursework.files | files_for_the_last_step(coursework, limits)
    if is_current(course, coursework):  # running it again would change only fonts and rounding
        present = files.read_all(course.solutions / coursework.name)
        kept = {f"{n}.ipynb": present[f"{n}.ipynb"] for n in coursework.notebooks}
        return kept | support_files, {}
    made, failures = {}, dict[Cell, str]()
    cells = {cell.id: cell for cell in coursework.cells}
    with tempfile.TemporaryDirectory() as scratch:
        files.write_all(Path(scratch), coursework.files)
        notebooks = _unexecuted(course, coursework)  # of which one may `%run` another
        files.write_all(
            Path(scratch), {n: nbformat.writes(b).encode() for n, b in notebooks.items()}
        )
        for name, notebook in notebooks.items():
            if any(cell.cell_type == "code" for cell in notebook.cells):
                failed = _execute(notebook, Path(scratch), course.limits(coursework).cell_seconds)
                failures |= {cells[id_]: cause for id_, cause in failed.items()}
            notebook.metadata = nbformat.from_dict(coursework.metadata | {OURS: True})
            made[name] = nbformat.writes(notebook).encode() + b"\n"
    return made | support_files, failures


def is_current(course: Course, coursework: Coursework) -> bool:
    def essence(cells: list[Json]) -> list[object]:
        return [(c.get("id"), "".join(c["source"]), c.get("attachments")) for c in cells]

    present = files.read_all(course.solutions / coursework.name)
    for name, wanted in _unexecuted(course, coursework).items():
        try:
            cells = json.loads(present.pop(name))["cells"]
        except (KeyError, ValueError):
            return False
        has_run = all(cell.get("execution_count", True) for cell in cells if cell["source"])
        if not has_run or essence(cells) != essence(wanted.cells):
            return False
    inputs = [n for n in coursework.files if n != REQUIREMENTS and not n.startswith("checks/")]
    return all(present.get(name) == coursework.files[name] for name in inputs)


def are_the_authors(course: Course, coursework: Coursework) -> bool:
    """Whether the course keeps solutions of its own where ours would go."""
    present = files.read_all(course.solutions / coursework.name).values()
    is_ours = any(f'"{OURS}"'.encode() in data for data in present)
    return not coursework.is_conventional and bool(present) and not is_ours


def _unexecuted(course: Course, coursework: Coursework) -> dict[str, nbformat.NotebookNode]:
    clearing = ClearSolutions(config=course.config)
    delimiters = (clearing.begin_solution_delimeter, clearing.end_solution_delimeter)
    notebooks = {f"{name}.ipynb": nbformat.v4.new_notebook() for name in coursework.notebooks}
    for cell in coursework.cells:
        if cell.role is Role.SCHEME and coursework.is_conventional:
            continue
        lines = (cell.source if cell.role is Role.ANSWER else cell.released).split("\n")
        if cell.role is Role.ANSWER:
            lines = [line for line in lines if not any(text in line for text in delimiters)]
        is_code, source = cell.cell_type == "code", "\n".join(lines).strip()
        node = (nbformat.v4.new_code_cell if is_code else nbformat.v4.new_markdown_cell)(source)
        node.id = cell.id
        if "jupyter" in cell.metadata and cell.role is not Role.ANSWER:  # such as being folded
            node.metadata.jupyter = cell.metadata["jupyter"]
        if cell.role is Role.ILLUSTRATION and not coursework.is_conventional:
            node.metadata.tags = ["skip-execution"]
        for name in shown_in(source, cell.attachments):
            kind, _ = mimetypes.guess_type(name)
            node.setdefault("attachments", {})[name] = {kind or "image/png": cell.attachments[name]}
        notebooks[f"{coursework.notebook_of(cell)}.ipynb"].cells.append(node)
    return notebooks


def _execute(notebook: nbformat.NotebookNode, folder: Path, seconds: float) -> dict[str, str]:
    # With no kernel folders to search, `python3` is this very Python.
    specs = KernelSpecManager(kernel_dirs=[])
    manager = AsyncKernelManager(kernel_spec_manager=specs, transport="ipc", ip=str(folder / ".k"))
    client = NotebookClient(notebook, manager, record_timing=False, coalesce_streams=True)
    client.timeout, client.extra_arguments = int(seconds) + 30, ["--log-level=ERROR"]
    failures = {}
    client.allow_errors = True
    client.on_cell_execute = lambda cell, **_: failures.update({cell.id: "it did not finish"})
    client.on_cell_executed = lambda cell, **_: failures.pop(cell.id)
    with suppress(CellTimeoutError, DeadKernelError):
        client.execute(cwd=folder, cleanup_kc=True)
    for cell in notebook.cells:
        if cell.cell_type == "code":  # warnings quote paths of this machine
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
            for error in (output for output in cell.outputs if output.output_type == "error"):
                failures[cell.id] = f"{error.ename}: {error.evalue}"
    return failures
