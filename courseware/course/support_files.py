"""The files that lie beside a coursework's notebooks, and go to students with them."""

import os
from collections.abc import Collection
from fnmatch import fnmatch
from pathlib import Path

import nbformat
from nbgrader import utils
from traitlets.config import Config

from courseware.course.delimiters import Delimiters
from courseware.errors import CourseError

LITTER = [".ipynb_checkpoints", "__pycache__", ".DS_Store", ".git", ".courseware*"]


class SupportFiles:
    def __init__(self, folder: Path, root: Path, ignored: list[str], config: Config) -> None:
        self._folder, self._root, self._config = folder, root, config
        self._ignored = [*ignored, *LITTER]

    def ignores(self, path: Path) -> bool:
        parts = path.relative_to(self._folder).parts
        is_named = any(fnmatch(part, pattern) for part in parts for pattern in self._ignored)
        return is_named or path.resolve().is_relative_to(self._root / "proof")

    def read(
        self, is_conventional: bool, own: Collection[Path]
    ) -> tuple[dict[str, bytes], dict[Path, str]]:
        """Return the files by name, and why each notebook that is not its `own` is left out."""
        found, left_out = {}, {}
        for path in sorted(self._folder.rglob("*")):
            name, is_notebook = path.relative_to(self._folder).as_posix(), path.suffix == ".ipynb"
            is_hidden = (is_conventional or is_notebook) and "/." in f"/{name}"
            if path.is_dir() or path in own or is_hidden or self.ignores(path):
                continue
            if not path.exists():
                shown = os.path.relpath(path, self._root)
                raise CourseError(f"{shown} is a link to a file that is not there.")
            if is_notebook and (why := self._why_left_out(path)):
                left_out[path] = why
            else:
                found[name] = path.read_bytes()
        return found, left_out

    def _why_left_out(self, path: Path) -> str:
        if path.parent == self._folder:
            return "the coursework is the one notebook of its name. Put any other in a subfolder"
        try:
            cells = nbformat.convert(nbformat.reader.reads(path.read_text("utf-8")), 4).cells
        except (ValueError, AttributeError, nbformat.ValidationError):
            return "it cannot be read as a notebook, and so might hold answers"
        delimiters = Delimiters(self._config)
        for cell in cells:
            is_set = utils.is_solution(cell) or utils.is_grade(cell) or utils.is_task(cell)
            is_delimited = delimiters.are_in(cell.source)
            if is_set or is_delimited or delimiters.fault_in(cell.source, cell.cell_type):
                return "it holds answers or tests, and notebooks in a subfolder are never marked"
        return ""
