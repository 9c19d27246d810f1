"""Find and read the saved notebook, which is what gets marked, whatever the kernel has run."""

from __future__ import annotations

import contextlib
import json
import os
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).absolute().parents[1]

_run: dict[str, tuple[str, float]] = {}  # by cell: its text when the kernel last ran it, and when


class CannotCheck(Exception):
    """Its text says why, and what to do."""


@dataclass(frozen=True, eq=False)
class SavedCell:
    type: str
    source: str
    ids: tuple[str, ...]  # nbgrader's, then Jupyter's
    nbgrader: dict[str, Any]
    has_picture: bool


@dataclass(frozen=True)
class Saved:
    cells: list[SavedCell]
    path: Path | None = None  # none in Colab, which keeps no file here
    time: float = 0

    def lacks(self, since: float = 0) -> list[str]:
        """Return the cells that the kernel has run since then, and that are not in this file."""
        kept = {cell.source.strip() for cell in self.cells} | {""}
        run = [text for text, when in _run.values() if when > since and "last_step(" not in text]
        return [text for text in run if text not in kept]


def current_shell() -> Any:
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def watch(shell: Any) -> None:
    """Note when each cell is run, which IPython's own history does not."""

    def note(text: str, cell: str | None = None) -> None:
        _run[cell or text] = text.strip(), time.time()

    for text in shell.history_manager.input_hist_raw if shell.history_manager else []:
        note(text)
    shell.events.register("pre_run_cell", lambda i: note(i.raw_cell, getattr(i, "cell_id", None)))


def read(path: Path) -> Saved:
    try:
        saved_at = path.stat().st_mtime
        return Saved(_cells(json.loads(path.read_bytes())), path.absolute(), saved_at)
    except OSError as error:
        raise CannotCheck(f"{path} cannot be read: {error.strerror}.") from None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise CannotCheck(f"{path} is not a notebook, or it is damaged.") from None


def notebooks_here(is_wanted: Callable[[Saved], object]) -> list[Saved]:
    found = []
    for path in sorted(FOLDER.glob("*.ipynb")):
        with contextlib.suppress(CannotCheck):
            found.append(read(path))
    return [saved for saved in found if is_wanted(saved)]


def find(is_wanted: Callable[[Saved], object]) -> Saved:
    """Return the notebook that this kernel belongs to."""
    if "google.colab" in sys.modules:
        return _from_colab()
    here, names = notebooks_here(is_wanted), getattr(current_shell(), "user_ns", {})
    path = Path(names.get("__vsc_ipynb_file__") or os.environ.get("JPY_SESSION_NAME", ""))
    if path.suffix == ".ipynb" and path.is_file():
        opened = read(path)
        # Where the kernel outlives Save As, it still has the first file's name.
        newer = {*opened.lacks(since=opened.time)}
        here = [copy for copy in here if copy.time > opened.time and newer - {*copy.lacks()}]
        here.append(opened)
    if not here:
        raise CannotCheck(
            f"No saved copy of this notebook is in {FOLDER}. Save it there, or name its file, "
            'as in `checks.last_step("work/my_notebook.ipynb")`.'
        )
    return max(here, key=lambda saved: saved.time)


def _from_colab() -> Saved:
    try:
        from google.colab import _message

        return Saved(_cells(_message.blocking_request("get_ipynb", timeout_sec=60)["ipynb"]))
    except Exception:  # Colab does not document this request, or how it fails
        raise CannotCheck(
            "Colab did not hand over this notebook. Download it, upload that file in the Files "
            'pane, and name it, as in `checks.last_step("my_notebook.ipynb")`.'
        ) from None


def _cells(notebook: dict[str, Any]) -> list[SavedCell]:
    cells = []
    for cell in notebook["cells"]:
        metadata = cell.get("metadata", {})
        nbgrader = metadata.get("nbgrader", {})
        ids = tuple(filter(None, [nbgrader.get("grade_id"), cell.get("id"), metadata.get("id")]))
        source = "".join(cell["source"]).replace("\r\n", "\n")
        has_picture = bool(cell.get("attachments"))
        cells.append(SavedCell(cell["cell_type"], source, ids, nbgrader, has_picture))
    return cells
