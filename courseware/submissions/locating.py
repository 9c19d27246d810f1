"""Find the one notebook to mark among a student's files, by its content."""

import base64
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

import nbformat
from nbgrader import utils

from courseware.errors import Unmarkable
from courseware.model.coursework import Coursework, Role
from courseware.model.pieces import Piece, words_of
from courseware.submissions.archives import search

MAX_CELLS = 2000
MAX_SAVED_CHARACTERS, MAX_SAVED_PICTURES = 10_000, 10  # of one cell
MAX_CHARACTERS = 1_000_000  # of code and text; outputs and pictures do not count
# Data about living cells has "cells" and "cell_type" too, and data about code may quote notebooks.
NOTEBOOK_SIGNS = [
    re.compile(rb'\A(\xef\xbb\xbf)?\s*\{\s*"(cells|metadata|nbformat|nbformat_minor)"'),
    re.compile(rb'"cells"\s*:\s*\['),
    re.compile(rb'"cell_type"\s*:\s*"(code|markdown)"'),
    re.compile(rb'"source"\s*:'),
]
PASTED_PICTURE = re.compile(r"(?<=\]\()data:image/\w+;base64,([A-Za-z0-9+/=]+)")


@dataclass(frozen=True)
class Found:
    path: str
    data: bytes
    pieces: list[Piece]
    notes: list[str]


def find_notebook(
    files: dict[str, bytes], coursework: Coursework, all_courseworks: Sequence[Coursework]
) -> tuple[Found, list[dict[str, bytes]]]:
    """Find the notebook, and return the files as they were after each opening of archives."""
    return search(
        files,
        lambda opened: _choose(opened, coursework, all_courseworks),
        lambda found: bool(own_work(found.pieces, coursework)),
    )


def _choose(
    files: dict[str, bytes], coursework: Coursework, all_courseworks: Sequence[Coursework]
) -> Found:
    versions: dict[tuple[str, ...], Found] = {}
    damaged, others = [], []
    for path in sorted(files, key=lambda name: (len(name), name)):
        if is_passed_over(path, coursework):
            continue
        try:
            pieces = read_pieces(path, files[path])
        except Unmarkable as problem:
            damaged.append(f"{path} {problem}")
            continue
        if pieces is None:
            continue
        best = max([coursework, *all_courseworks], key=lambda other: _likeness(pieces, other))
        if best is not coursework:
            others.append(f"{path} is {best.name}, not {coursework.name}.")
        elif not _likeness(pieces, coursework):
            others.append(f"{path} has none of the exercises of {coursework.name}.")
        else:
            work = own_work(pieces, coursework)
            versions.setdefault(work, Found(path, files[path], pieces, []))

    worked = [found for work, found in versions.items() if work]
    if damaged:  # even beside a sound notebook, since the damaged one may be the later
        raise Unmarkable(" ".join(damaged[:3]))
    if len(worked) > 1:
        paths = ", ".join(found.path for found in worked[:5])
        raise Unmarkable(
            f"It has {len(worked)} different notebooks for {coursework.name}: {paths}."
        )
    if not versions or (others and not worked):
        raise Unmarkable(" ".join(others[:3]) or no_notebook(files))
    found = (worked or list(versions.values()))[0]
    found.notes.extend(_notes(found.path, files, coursework))
    return found


def is_passed_over(path: str, coursework: Coursework) -> bool:
    """Whether it is a backup of Jupyter's, or a notebook that the release has only to be read."""
    given = (f"/{name}" for name in coursework.files if name.endswith(".ipynb"))
    return ".ipynb_checkpoints/" in path or f"/{path}".endswith(tuple(given))


def read_pieces(path: str, data: bytes) -> list[Piece] | None:
    """Return None for a file that is not meant to be a notebook."""
    if not (path.lower().endswith(".ipynb") or all(sign.search(data) for sign in NOTEBOOK_SIGNS)):
        return None
    if data.count(b"[") + data.count(b"{") > 2_000_000:
        raise Unmarkable("has too many parts to be read safely.")
    try:
        cells = json.loads(data)["cells"]
        if len(cells) > MAX_CELLS:
            raise Unmarkable(f"has more than {MAX_CELLS} cells.")
        pieces = [_piece(cell) for cell in cells]
    except (ValueError, RecursionError):
        raise Unmarkable("is cut short or damaged: it is not valid JSON.") from None
    except (KeyError, TypeError, AttributeError):
        raise Unmarkable(
            "is not in the notebook format that Jupyter has used since 2015."
        ) from None
    if sum(len(piece.source) for piece in pieces) > MAX_CHARACTERS:
        raise Unmarkable(f"has more than {MAX_CHARACTERS:,} characters of code and text.")
    return pieces


def _piece(cell: dict[str, Any]) -> Piece:
    source = "".join(cell.get("source") or "").replace("\r\n", "\n")
    source = source.encode(errors="replace").decode()
    ids = (_within(cell, "metadata", "nbgrader").get("grade_id"), cell.get("id"))
    attachments = {
        name: _in_base64("".join(data))
        for name in _within(cell, "attachments")
        for kind, data in _within(cell, "attachments", name).items()
        if kind.startswith("image/")
    }

    def attach(pasted: re.Match[str]) -> str:
        attachments[name := f"pasted-{len(attachments)}"] = pasted[1]
        return f"attachment:{name}"

    is_code = cell.get("cell_type") == "code"
    return Piece(
        "code" if is_code else "markdown",
        source if is_code else PASTED_PICTURE.sub(attach, source),
        tuple(name for name in ids if isinstance(name, str)),
        attachments,
        is_unedited=_is_unedited(cell, source),
        ran_cleanly=_ran_cleanly(cell),
        is_skipped="skip-execution" in _listed(_within(cell, "metadata").get("tags")),
        saved_text="".join(_saved(cell, "text/plain"))[:MAX_SAVED_CHARACTERS],
        saved_pictures=_saved(cell, "image/png")[:MAX_SAVED_PICTURES],
    )


def _saved(cell: dict[str, Any], kind: str) -> list[str]:
    """The outputs of this kind that an answer for a person was saved with."""
    found = []
    for output in (
        _listed(cell.get("outputs")) if _within(cell, "metadata", "nbgrader").get("grade") else []
    ):
        text = _within(output, "data").get(kind)
        if kind == "text/plain" and not text:
            text = _within(output).get("text")
        found.append(text if isinstance(text, str) else "".join(map(str, _listed(text))))
    return [text.encode(errors="replace").decode() for text in found if text]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _in_base64(picture: str) -> str:
    """A picture in base64, since a notebook may hold an SVG picture as text."""
    return (
        base64.b64encode(picture.encode(errors="replace")).decode() if "<" in picture else picture
    )


def _is_unedited(cell: dict[str, Any], source: str) -> bool:
    """Whether its checksum holds. A student who forges that can only hide a cell of their own."""
    tags = _within(cell, "metadata", "nbgrader")
    node = nbformat.NotebookNode(source=source, cell_type=cell.get("cell_type"))
    node.metadata = nbformat.NotebookNode(nbgrader=nbformat.NotebookNode(tags))
    try:
        return bool(utils.is_locked(node) and utils.compute_checksum(node) == tags["checksum"])
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError):
        return False


def _ran_cleanly(cell: dict[str, Any]) -> bool:
    outputs = cell.get("outputs")
    if not isinstance(outputs, list) or not (outputs or cell.get("execution_count")):
        return False
    return all(_within(output).get("output_type") != "error" for output in outputs)


def _within(node: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        node = node.get(key) if isinstance(node, dict) else None
    return node if isinstance(node, dict) else {}


def _likeness(pieces: list[Piece], coursework: Coursework) -> int:
    """Count the coursework's exercises that the notebook defines or has a cell for."""
    names = {name for piece in pieces for name in piece.ids}
    for piece in pieces:
        names.update(re.findall(r"(?m)^(?:def +)?(\w+)(?= *[(=,])", piece.source))
    return sum(exercise.answer.grade_id in names for exercise in coursework.exercises)


def own_work(pieces: list[Piece], coursework: Coursework) -> tuple[str, ...]:
    """The cells that are not in the release. Two notebooks with the same ones are one version."""
    released = {words_of(cell.released) for cell in coursework.cells} | {""}
    released |= {words_of(c.master) for c in coursework.cells if c.role is not Role.ANSWER}
    edited = (piece for piece in pieces if not piece.is_unedited)
    own = (piece for piece in edited if words_of(piece.source) not in released or piece.attachments)
    return tuple(piece.source.strip() + "".join(piece.attachments.values()) for piece in own)


def no_notebook(files: dict[str, bytes]) -> str:
    if not files:
        return "It has no files."
    more = ", ..." if len(files) > 5 else ""
    return f"It has no notebook, only {', '.join(sorted(files)[:5])}{more}."


def _notes(path: str, files: dict[str, bytes], coursework: Coursework) -> list[str]:
    notes = [] if path == f"{coursework.name}.ipynb" else [f"The notebook marked was {path}."]
    given = {(PurePosixPath(p).name, *data.splitlines()) for p, data in coursework.files.items()}
    sent = {PurePosixPath(path): data for path, data in files.items()}
    own = {
        path.name
        for path, data in sent.items()
        if path.suffix in (".py", ".csv") and (path.name, *data.splitlines()) not in given
        if "checks" not in path.parts  # which may be of an earlier release
    }
    if own:
        names = ", ".join(sorted(own)[:5])
        notes.append(f"The course's own files were used, and not the submitted {names}.")
    return notes
