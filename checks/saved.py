"""Find and read the saved notebook, which is what gets marked, whatever the kernel has run."""

from __future__ import annotations

import contextlib
import json
import os
import sys
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).absolute().parents[1]

_run: dict[str, tuple[str, float]] = {}  # by cell: its text when the kernel last ran it, and when


class CannotCheck(Exception):
    """The saved notebook cannot be checked. The text says why, and what to do."""


@dataclass(frozen=True, eq=False)
class SavedCell:
    type: str
    source: str
    ids: tuple[str, ...]  # nbgrader's, then Jupyter's
    nbgrader: dict[str, Any]
    has_picture: bool


@dataclass(frozen=True)
class Saved:
    """A notebook as its file has it."""

    cells: list[SavedCell]
    path: Path | None = None  # none in Colab, which keeps no file here
    time: float = 0

    def own_cells(self, given: Collection[str]) -> set[str]:
        """Return the text of the cells that are not as they were given."""
        return {cell.source.strip() for cell in self.cells} - {"", *given}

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


def find(
    is_wanted: Callable[[Saved], object], given: Collection[str] = ()
) -> tuple[Saved, list[Saved]]:
    """Return the notebook that this kernel belongs to, and any others that it may be instead.

    It is the one that holds the student's own code which the kernel ran last. Cells that were
    `given` tell nothing, and the kernel keeps its first name when the file is renamed.
    """
    if "google.colab" in sys.modules:
        return _from_colab(), []
    here, names = notebooks_here(is_wanted), getattr(current_shell(), "user_ns", {})
    path = Path(names.get("__vsc_ipynb_file__") or os.environ.get("JPY_SESSION_NAME", ""))
    named = read(path) if path.suffix == ".ipynb" and path.is_file() else None
    if named:
        here = [named, *(other for other in here if not path.samefile(other.path or ""))]
    if not here:
        raise CannotCheck(
            f"No saved copy of this notebook is in {FOLDER}. Save it there, or name its file, "
            'as in `checks.last_step("work/my_notebook.ipynb")`.'
        )

    def held(saved: Saved) -> list[float]:
        """When each of its own cells was run, the latest first."""
        own = saved.own_cells(given)
        return sorted((when for text, when in _run.values() if text in own), reverse=True)

    chosen = max(here, key=lambda s: (held(s), s is named, bool(s.own_cells(given)), s.time))

    def may_be(other: Saved) -> bool:
        has_other_work = other.own_cells(given) - chosen.own_cells(given)
        is_as_likely = held(other) == held(chosen) and not (chosen is named and held(chosen))
        return bool(has_other_work) and (is_as_likely or other.time > chosen.time)

    return chosen, [other for other in here if may_be(other)]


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
