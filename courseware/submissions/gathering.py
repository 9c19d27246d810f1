"""Choose what to mark among a student's files: a notebook, or several and the files they use."""

import base64
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from posixpath import basename, dirname, join, normpath
from typing import NamedTuple
from urllib.parse import unquote

from courseware.errors import Unmarkable
from courseware.model.coursework import Cell, Coursework, Role
from courseware.model.pieces import Piece, words_of
from courseware.submissions.archives import SHORTENED, search
from courseware.submissions.locating import (
    Found,
    find_notebook,
    is_passed_over,
    no_notebook,
    own_work,
    read_pieces,
)

NAMED_PICTURE = re.compile(
    r"""\]\(<?([^()<>"\n]{1,300}?\.(?i:png|jpe?g|gif))|src=["']([^"']{1,300})"""
)
MAX_PICTURE_BYTES = 20 * 2**20  # of all that one notebook names


@dataclass(frozen=True)
class Gathered:
    notebooks: dict[str, Found]  # by the course's name for each; some may be missing
    files: dict[str, bytes]  # the student's own, by path beside the notebooks
    paths: list[str]  # of all these, as handed in
    notes: list[str]

    @property
    def copies(self) -> dict[str, bytes]:
        """The notebooks under the names that nbgrader looks for."""
        return {f"{name}.ipynb": found.data for name, found in self.notebooks.items()}


class _Choice(NamedTuple):
    notebooks: dict[str, Found]
    notes: list[str]


def gather(
    files: dict[str, bytes], coursework: Coursework, courseworks: Sequence[Coursework]
) -> Gathered:
    """Choose the work. The course's files replace a student's copies, except editable ones."""
    if coursework.is_conventional:
        rivals = [other for other in courseworks if other.name != coursework.name]
        found, depths = find_notebook(files, coursework, rivals)
        _attach_pictures(found, next(depth for depth in depths if found.path in depth))
        return Gathered({coursework.name: found}, {}, [found.path], found.notes)
    (notebooks, notes), depths = search(
        files,
        lambda opened: _choose(opened, coursework, courseworks),
        lambda choice: _is_whole(choice.notebooks, coursework),
        set(coursework.files.values()),
    )
    # Where a notebook first came to light, the archives beside it were still as they were sent.
    folders = {
        join(dirname(found.path), ""): next(depth for depth in depths if found.path in depth)
        for found in notebooks.values()
    }
    own, paths = {}, [found.path for found in notebooks.values()]
    for folder in sorted(folders, key=len):
        source = folders[folder]
        for path in (p for p in source if p.startswith(folder) and not p.endswith(".ipynb")):
            name = path.removeprefix(folder)
            composed = unicodedata.normalize("NFC", name)
            if composed not in coursework.files or composed in coursework.editable:
                # macOS stores é as two characters, and opens the file by either spelling.
                own[name] = own[composed] = source[path]
                _require_unused_if_renamed(name, notebooks)
                paths.append(path)
            elif source[path].splitlines() != coursework.files[composed].splitlines():
                notes.append(f"The course's own {name} was used, and not the submitted one.")
    for found in notebooks.values():
        _attach_pictures(found, folders[join(dirname(found.path), "")])
    own |= {f"{name}.ipynb": found.data for name, found in notebooks.items()}
    return Gathered(notebooks, own, paths, notes)


def _attach_pictures(found: Found, files: dict[str, bytes]) -> None:
    """Attach the pictures that its text names as files, such as `![](images/sketch.png)`."""
    room = MAX_PICTURE_BYTES
    for piece in found.pieces:
        named = NAMED_PICTURE.findall(piece.source) if piece.cell_type != "code" else []
        for name in dict.fromkeys(map("".join, named)):
            picture = files.get(normpath(join(dirname(found.path), unquote(name))), b"")
            if 0 < len(picture) <= room:
                room -= len(picture)
                piece.attachments[unquote(name)] = base64.b64encode(picture).decode()


def _is_whole(notebooks: dict[str, Found], coursework: Coursework) -> bool:
    worked = [found for found in notebooks.values() if own_work(found.pieces, coursework)]
    return len(worked) == len(coursework.notebooks)


def _require_unused_if_renamed(path: str, notebooks: dict[str, Found]) -> None:
    start, is_shortened, _ = path.partition(SHORTENED)
    pieces = (piece for found in notebooks.values() for piece in found.pieces)
    if is_shortened and len(start := basename(start)) >= 50:
        if any(start in piece.source for piece in pieces):
            raise Unmarkable(f"It uses {start}..., whose name is too long for this computer.")


def _choose(
    files: dict[str, bytes], coursework: Coursework, courseworks: Sequence[Coursework]
) -> _Choice:
    candidates: dict[str, list[Found]] = {name: [] for name in coursework.notebooks}
    damaged, others = {}, []
    for path in sorted(files, key=lambda path: (len(path), path)):
        try:
            pieces = None if is_passed_over(path, coursework) else read_pieces(path, files[path])
        except Unmarkable as problem:
            damaged[path] = f"{path} {problem}"
            continue
        if pieces is None:
            continue
        owner, name = _recognise(path, pieces, coursework, courseworks)
        if owner is coursework and name:
            candidates[name].append(Found(path, files[path], pieces, []))
        else:
            others.append(f"{path} is {'from' if name else 'not part of'} {owner.name}.")

    notebooks, notes = {}, []
    for name, versions in candidates.items():
        best = _best(versions, name, coursework) if versions else None
        is_named = best and _stem(best.path) == name
        if blamed := [why for path, why in damaged.items() if _stem(path) == name or not is_named]:
            raise Unmarkable(" ".join(blamed[:3]))
        if not best:
            notes.append(f"{name}.ipynb was not handed in, so it earns no marks.")
            continue
        notebooks[name] = best
        if best.path != f"{name}.ipynb" or len(versions) > 1:
            notes.append(f"The notebook marked as {name}.ipynb was {best.path}.")
    if not notebooks:
        raise Unmarkable(" ".join(others[:3]) or no_notebook(files))
    return _Choice(notebooks, notes + (others[:3] if len(notebooks) < len(candidates) else []))


def _recognise(
    path: str, pieces: list[Piece], coursework: Coursework, courseworks: Sequence[Coursework]
) -> tuple[Coursework, str | None]:
    """Which notebook it is, by its cells. Its name settles a tie, or does if no cell is ours."""
    ids = {name for piece in pieces for name in piece.ids}
    texts = {words_of(piece.source) for piece in pieces}

    def holds(cell: Cell) -> int:
        is_copied = cell.role is not Role.ANSWER and words_of(cell.released) in texts - {""}
        has_its_id = "nbgrader" in cell.metadata and cell.grade_id in ids
        return [is_copied, has_its_id].count(True)

    def rank(choice: tuple[Coursework, str]) -> tuple[float, bool]:
        candidate, notebook = choice
        evidence = sum(map(holds, candidate.cells_of(notebook)))
        is_named = candidate is coursework and notebook == _stem(path)
        # nbgrader goes by the name alone, so that is doubted only on twice the evidence.
        return 2 * evidence if is_named else evidence, is_named

    choices = [(one, name) for one in (coursework, *courseworks) for name in one.notebooks]
    best = max(choices, key=rank)
    return best if any(rank(best)) else (coursework, None)


def _best(versions: list[Found], name: str, coursework: Coursework) -> Found:
    """The version that nbgrader would mark, unless it is untouched and another is not."""
    worked = [found for found in versions if own_work(found.pieces, coursework)] or versions
    named = [found for found in worked if _stem(found.path) == name] or worked
    if named[0].path != f"{name}.ipynb":
        if len({own_work(found.pieces, coursework) for found in named}) > 1:
            paths = ", ".join(found.path for found in named[:5])
            raise Unmarkable(f"It has different notebooks for {name}.ipynb: {paths}.")
    return named[0]


def _stem(path: str) -> str:
    return basename(path).removesuffix(".ipynb")
