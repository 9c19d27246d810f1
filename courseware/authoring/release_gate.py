"""May this file go to students? `objections` decides, for every file beside the notebooks."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum
from importlib import metadata
from pathlib import PurePosixPath
from urllib.parse import unquote

import nbformat
from packaging.utils import canonicalize_name

from courseware import files, model_run
from courseware.authoring import generated
from courseware.authoring.last_step import REQUIREMENTS
from courseware.course import Course, checks_package
from courseware.course.delimiters import Delimiters
from courseware.course.sources import HIDDEN, Draft
from courseware.model.coursework import Cell, Coursework, Role

COMMENT = re.compile(r"(?m)(^|\s)#.*")
IMPORT = re.compile(r"(?m)^[ \t]*(?:from +([\w.]+) +import +([\w, ]*)|import +([\w, .]+))")
LINK = re.compile(r"""(?:\]\(|\]: *|(?:src|href)=["']?)<?([^)"'>\n]+)""")
NBGRADER_CELL = re.compile(r"""nbgrader.{0,200}\b(solution|task)["']?: [Tt]rue""", re.DOTALL)
INSTRUCTIONS = re.compile(rf"(?i)(.*/)?(START-HERE\.md|README(\.\w+)?|{REQUIREMENTS})")
PACKED = {b"\x1f\x8b": gzip.decompress, b"BZh": bz2.decompress, b"\xfd7zXZ": lzma.decompress}
DEEPEST_ARCHIVE = 4


class Reason(Enum):
    IS_HIDDEN = f"is in {HIDDEN}, so only the tests get it."
    ONLY_HIDDEN_TESTS_READ_IT = (
        "is read only by hidden tests, so only the tests get it. If students need it, link to it "
        "from a Markdown cell."
    )
    HOLDS_ANSWERS = "holds answers or hidden tests, so it is left out of the release."
    HOLDS_ANSWERS_BUT_IS_NEEDED = (
        "holds answers or hidden tests, but students would need it. Delimiters hide nothing "
        "outside a notebook: move that code into an answer cell, or take the delimiters out."
    )
    IS_HIDDEN_BUT_NEEDED = (
        "is used by code or a link that students have, and they will not have the file. Read it "
        f"only between the delimiters of hidden tests, or move it out of {HIDDEN}."
    )
    IS_ALREADY_IN_THE_RELEASE = (
        "lies in its release folder, which nbgrader would send out, but is not for students. "
        "No build made that copy, so remove it yourself."
    )
    LACKS_PACKAGES = "does not name all that the notebooks import, so the release's copy adds"


STOPPING = (
    Reason.HOLDS_ANSWERS_BUT_IS_NEEDED,
    Reason.IS_HIDDEN_BUT_NEEDED,
    Reason.IS_ALREADY_IN_THE_RELEASE,
)


@dataclass(frozen=True)
class Objection:
    path: str
    reason: Reason
    packages: tuple[str, ...] = ()  # that requirements.txt lacks

    def __str__(self) -> str:
        packages = f" {', '.join(self.packages)}." if self.packages else ""
        return f"{self.path} {self.reason.value}{packages}"


def objections(course: Course, draft: Draft) -> list[Objection]:
    """The files that may not go to students as they are. Every other one may."""
    coursework, delimiters = draft.coursework, Delimiters(course.config)
    support_files = coursework.files | coursework.withheld
    if not checks_package.is_the_lecturers(course.source / coursework.name):
        for path in checks_package.for_release([]):
            support_files.pop(path, None)
    code = [c.source if c.role is Role.ANSWER else c.released for c in _code_cells(coursework)]
    prose = "\n".join(cell.released for cell in coursework.cells if cell.cell_type != "code")
    needed, code = _named_by([*code, *map(unquote, LINK.findall(prose))], support_files)

    reasons = {}
    for path, data in support_files.items():
        if path.startswith(HIDDEN):
            reasons[path] = Reason.IS_HIDDEN_BUT_NEEDED if path in needed else Reason.IS_HIDDEN
        elif _holds_answers(path, data, coursework, delimiters):
            is_needed = path in needed
            reasons[path] = (
                Reason.HOLDS_ANSWERS_BUT_IS_NEEDED if is_needed else Reason.HOLDS_ANSWERS
            )
    unexplained = {
        p for p in support_files.keys() - needed - reasons.keys() if not INSTRUCTIONS.match(p)
    }
    for path in _read_only_by_hidden_tests(course, draft, unexplained, support_files):
        reasons[path] = Reason.ONLY_HIDDEN_TESTS_READ_IT

    rewritten = {*coursework.files, *(f"{n}.ipynb" for n in coursework.notebooks)} - {*reasons}
    made = generated.last_release(course, coursework.name)
    for path, data in files.read_all(course.release / coursework.name).items():
        if path in rewritten or data == made.get(path, support_files.get(path)):
            continue  # the build replaces or removes it
        if path in reasons or _holds_answers(path, data, coursework, delimiters):
            reasons[path] = Reason.IS_ALREADY_IN_THE_RELEASE

    found = [Objection(path, reason) for path, reason in sorted(reasons.items())]
    if packages := _unnamed_packages(code, support_files):
        found.append(Objection(REQUIREMENTS, Reason.LACKS_PACKAGES, packages))
    return found


def heeding(draft: Draft, found: list[Objection]) -> Draft:
    """The draft with those files withheld, and its requirements complete."""
    coursework = draft.coursework
    released, withheld = coursework.files | coursework.withheld, {}
    for objection in found:
        if objection.reason is Reason.LACKS_PACKAGES:
            lines = [released[REQUIREMENTS].rstrip(), *map(str.encode, objection.packages), b""]
            released[REQUIREMENTS] = b"\n".join(lines)
        elif objection.path in released:
            withheld[objection.path] = released.pop(objection.path)
    return replace(
        draft,
        coursework=replace(coursework, files=released, withheld=withheld),
        history=replace(draft.history, withheld=sorted(withheld)),
    )


def _code_cells(coursework: Coursework) -> list[Cell]:
    return [cell for cell in coursework.cells if cell.cell_type == "code"]


def _named_by(code: list[str], support_files: dict[str, bytes]) -> tuple[set[str], list[str]]:
    """The files that this code names or imports, however indirectly, and all that code."""
    names = [PurePosixPath(path).name for path in support_files]
    found, texts = set[str](), [COMMENT.sub("", text) for text in code]
    for text in texts:  # which grows, as modules name other files
        imported = set(re.findall(r"\w+", str(IMPORT.findall(text))))
        words = set(re.split(r"""["'\s(),=]+""", text)) | set(re.split(r"""["'\n]""", text))
        words = {word.removeprefix("./") for word in words}
        for path in support_files.keys() - found:
            file = PurePosixPath(path)
            module = file.parent.name if file.name == "__init__.py" else file.stem
            is_imported = file.suffix == ".py" and {module, *file.parent.parts} <= imported
            is_plain = not path.startswith(HIDDEN) and names.count(file.name) == 1
            if path in words or is_imported or (is_plain and file.name in words):
                found.add(path)
                if file.suffix == ".py":
                    texts.append(COMMENT.sub("", support_files[path].decode(errors="replace")))
    return found, texts


def _holds_answers(path: str, data: bytes, coursework: Coursework, delimiters: Delimiters) -> bool:
    """Whether a file has a delimiter, or an answer cell that a program has written out."""
    cells = [c for c in _code_cells(coursework) if c.role is Role.ANSWER and c.source != c.released]
    answers = [cell.source.strip() for cell in cells if "\n" in cell.source.strip()]
    for content in _unpacked(data):
        text = content.replace(b"\0", b"").decode(errors="replace")  # as UTF-16 pads its letters
        if delimiters.are_in(text) or NBGRADER_CELL.search(text):
            return True
        if any(answer in text for answer in answers):
            return True
    return path.endswith(".py") and bool(delimiters.fault_in(data.decode(errors="replace"), "code"))


def _unpacked(data: bytes, depth: int = 0) -> Iterator[bytes]:
    """A file's bytes, and those of whatever is packed in it."""
    yield data
    if depth < DEEPEST_ARCHIVE:
        with suppress(Exception):  # it only looked like an archive, or has a password
            if zipfile.is_zipfile(io.BytesIO(data)):
                archive = zipfile.ZipFile(io.BytesIO(data))
                for entry in archive.infolist():
                    yield from _unpacked(archive.read(entry), depth + 1)
            for signature, unpack in PACKED.items():
                if data.startswith(signature):
                    yield from _unpacked(unpack(data), depth + 1)


def _read_only_by_hidden_tests(
    course: Course, draft: Draft, paths: set[str], support_files: dict[str, bytes]
) -> set[str]:
    """Run the model answers to see, since a test may work a name out, or pass it to an answer."""
    coursework, delimiters = draft.coursework, Delimiters(course.config)
    cells = [cell for cell in _code_cells(coursework) if cell.role is not Role.ILLUSTRATION]
    tests = [cell.source for cell in cells if delimiters.hidden_lines(cell.source)]
    if not (paths and tests):
        return set()
    notebooks = {f"{n}.ipynb": nbformat.writes(one).encode() for n, one in draft.notebooks.items()}
    hidden, _ = _named_by(tests, support_files)  # some libraries open files unseen
    opened: set[str] = set()
    for name in coursework.notebooks:
        code = [
            model_run.ModelCell(c.source, delimiters.hidden_lines(c.source), c.role is Role.ANSWER)
            for c in cells
            if coursework.notebook_of(c) == name
        ]
        task = model_run.ModelJob(code, course.limits(coursework).cell_seconds)
        found = model_run.run(task, support_files | notebooks)
        hidden |= found.opened_by_hidden_tests
        opened |= found.opened
    return (paths & hidden) - opened


def _unnamed_packages(code: list[str], support_files: dict[str, bytes]) -> tuple[str, ...]:
    if REQUIREMENTS not in support_files:
        return ()
    lines = support_files[REQUIREMENTS].decode("utf-8-sig", "replace")
    named = set(map(canonicalize_name, re.findall(r"(?m)^\s*(\w[\w.-]*)", lines)))
    own = {PurePosixPath(path).parts[0].removesuffix(".py") for path in support_files} | {"checks"}
    modules = set()
    for source, _, listed in IMPORT.findall("\n".join(code)):
        modules |= {re.split(r"[. ]", name.strip())[0] for name in (source or listed).split(",")}
    installed = metadata.packages_distributions()
    makers = [installed.get(module, []) for module in modules - own - sys.stdlib_module_names]
    return tuple(
        sorted({min(m) for m in makers if m and named.isdisjoint(map(canonicalize_name, m))})
    )
