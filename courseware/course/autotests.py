"""Have nbgrader write out a notebook's AUTOTEST lines as tests, from the model answers."""

import io
import logging
import tempfile
from pathlib import Path

from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode, from_dict
from nbgrader.preprocessors import InstantiateTests
from traitlets.config import Config

from courseware import files
from courseware.errors import CourseError
from courseware.model.coursework import Json, digest, digest_files


class Autotests(InstantiateTests):
    def __init__(self, config: Config, known: dict[str, list[str]]) -> None:
        log, self._errors = logging.Logger("autotests", logging.ERROR), io.StringIO()
        log.addHandler(logging.StreamHandler(self._errors))  # nbgrader gives some causes only there
        super().__init__(config=config, log=log)
        self._known, self._reached = known, 0
        self.written: dict[str, list[str]] = {}

    def are_in(self, source: str) -> bool:
        lines = (line.strip() for line in source.split("\n"))
        return any(line.startswith("#") and self.autotest_delimiter in line for line in lines)

    def write_out(
        self, notebook: NotebookNode, shown: str, support_files: dict[str, bytes], root: Path
    ) -> None:
        """Write out a notebook's tests, or reuse the last build's if nothing has changed."""
        code = [cell for cell in notebook.cells if cell.cell_type == "code"]
        if not self.enabled or not any(self.are_in(cell.source) for cell in code):
            return
        name = self.autotest_filename
        if name not in support_files:
            if not (root / name).is_file():
                raise CourseError(f"{shown} uses AUTOTEST, but the course has no {name}.")
            support_files = {**support_files, name: (root / name).read_bytes()}
        data = {path: support_files[path] for path in support_files if not path.endswith(".ipynb")}
        key = digest([[cell.source for cell in code], digest_files(data)])
        if key not in self._known:
            self._run(notebook, shown, support_files)
        self.written[key] = self._known.get(key) or [cell.source for cell in code]
        for cell, source in zip(code, self.written[key]):
            cell.source = source

    def _run(self, notebook: NotebookNode, shown: str, support_files: dict[str, bytes]) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            files.write_all(Path(scratch), support_files)
            try:
                # Whatever kernel the notebook names, it is marked in this Python.
                ours = from_dict({"metadata": {"kernelspec": {"name": "python3"}}})
                ours.cells = notebook.cells
                self.preprocess(ours, {"metadata": {"path": scratch}})
            except Exception as error:  # the model answers and the templates can raise anything
                if self.kc:
                    self.kc.parent.shutdown_kernel(now=True)
                where = f" at cell {self._reached}" if self._reached else ""
                cause = self._cause(error)
                raise CourseError(f"In {shown}, AUTOTEST made no test{where}. {cause}") from None

    def _cause(self, error: Exception) -> str:
        templates = self.autotest_filename
        if isinstance(error, CellExecutionError):
            return (
                f"Its code raised {error.ename}: {error.evalue}. Correct the model answers or the "
                f"line that AUTOTEST is given or, if those run, the template in {templates}."
            )
        if logged := " ".join(self._errors.getvalue().split()):
            return f"nbgrader says: {logged}"
        cause = f"it has no entry {error}" if isinstance(error, KeyError) else repr(error)
        return f"Correct {templates}, or write that test yourself: {cause}."

    def preprocess_cell(self, cell: NotebookNode, resources: Json, index: int) -> object:
        self._reached = cell.metadata.get("nbgrader", {}).get("grade_id", index + 1)
        return super().preprocess_cell(cell, resources, index)
