"""The coursework as it was given out, which `courseware build` records in this folder."""

from __future__ import annotations

import hashlib
import json
import sys
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path

from checks.saved import FOLDER, CannotCheck, Saved, SavedCell


@dataclass(frozen=True, eq=False)
class Cell:
    id: str
    role: str  # prose, given, illustration, answer, test or scheme
    type: str
    source: str


@dataclass(frozen=True, eq=False)
class Exercise:
    id: str
    title: str
    by_person: bool
    names: list[str]  # those that its tests read from the student's code
    tests: dict[str, str]  # the criterion of each cell that has a visible part
    unmarked: list[str]  # cells that check it but carry no marks


class Release:
    """The cells, exercises, files and limits of one coursework."""

    def __init__(self, path: Path) -> None:
        record = json.loads(path.read_bytes())
        self.name: str = record["name"]
        self.files: dict[str, str] = record["files"]  # with their checksums
        self.definitions: list[str] = record["definitions"]  # what a test may use of given cells
        self.limits = {key: record[key] for key in ("call_seconds", "cell_seconds")}
        self.cells = [Cell(**cell) for cell in record["cells"]]
        self.exercises = [Exercise(**exercise) for exercise in record["exercises"]]
        self.position = {cell.id: index for index, cell in enumerate(self.cells)}
        self._python, self._packages = record["python"], record["packages"]
        self._by_words = {words_of(c.source): c for c in self.cells if c.source.strip()}

    def original(self, saved: SavedCell) -> Cell | None:
        """Return the cell that this one was, by its id or else by its text."""
        named = (self.cells[self.position[name]] for name in saved.ids if name in self.position)
        return next(named, None) or self._by_words.get(words_of(saved.source))

    def likeness(self, saved: Saved) -> int:
        return len({self.original(cell) for cell in saved.cells} - {None})

    def require_its_files(self) -> None:
        for name, checksum in self.files.items():
            path = FOLDER / name
            data = path.read_bytes().replace(b"\r\n", b"\n") if path.is_file() else None
            if data is None or hashlib.sha256(data).hexdigest() != checksum:
                raise CannotCheck(
                    f"{name} {'is missing' if data is None else 'has been changed'}, and marking "
                    "uses the course's own. Unzip the coursework into a new folder, and copy that "
                    "file from there. Keep all your code in the notebook."
                )

    def other_versions(self) -> list[str]:
        """Describe each version here that is not the one that will mark the notebook."""
        found = []
        for package, theirs in self._packages.items():
            try:
                ours = ".".join(metadata.version(package).split(".")[:2])
            except metadata.PackageNotFoundError:
                continue  # then no answer has used it
            if ours != theirs:
                found.append(f"{package} {theirs} (you have {ours})")
        # What an older Python runs, a newer one nearly always runs too.
        if sys.version_info[:2] > tuple(map(int, self._python.split("."))):
            found.append(f"Python {self._python} (you have 3.{sys.version_info.minor})")
        return found


def releases() -> list[Release]:
    """Return the releases here: several if they were unzipped into one folder, as in Colab."""
    return [Release(path) for path in sorted((FOLDER / "checks").glob("*.json"))]


def given_cells() -> set[str]:
    """Return the text of every cell that students were given."""
    return {cell.source.strip() for release in releases() for cell in release.cells}


@cache
def release_with(exercise: str) -> Release | None:
    """Return the release that sets this exercise. A lecturer's own folder has none."""
    return next((r for r in releases() if any(e.id == exercise for e in r.exercises)), None)


def call_seconds(exercise: str) -> float | None:
    """Return marking's limit on a call, if there is a release to say."""
    release = release_with(exercise) or next(iter(releases()), None)
    return release.limits["call_seconds"] if release else None


def words_of(text: str) -> str:
    return " ".join(text.split())
