"""Find the answers that an author has written out in proof/. docs/authoring.md gives the format."""

import re
from pathlib import Path

from courseware.errors import CourseError

BANK, UNSEEN = "bank", "unseen"  # only the bank's right answers are ever borrowed from
SHARED = "both"  # the folder for exercises that several courseworks have
HEADER = re.compile(r"(?im)^(#+ *-{3,} *\w+ *:.*)$")
FORM = "# --- wrong: NAME; loses: CRITERION; keeps: CRITERION; share: 0.5"


def entries(root: Path, batch: str, coursework: str, exercise: str) -> list[tuple[Path, str, str]]:
    """The file, the header and the code of each answer."""
    paths = [Path("proof", batch, top, f"{exercise}.txt") for top in (coursework, SHARED)]
    if not (path := next((path for path in paths if (root / path).is_file()), None)):
        return []
    opening, *parts = HEADER.split(text_of(root, path))
    if re.search(r"(?m)^\s*[^#\s]", opening):
        raise CourseError(f"{path} has code above its first header, which is like `{FORM}`.")
    return [(path, header, code.strip("\n")) for header, code in zip(parts[::2], parts[1::2])]


def right_answers(root: Path, coursework: str, exercise: str) -> list[str]:
    found = entries(root, BANK, coursework, exercise)
    return [code for _, header, code in found if re.match(r"(?i)[# -]*right *:", header)]


def text_of(root: Path, path: Path) -> str:
    try:
        return (root / path).read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise CourseError(f"{path} cannot be read. Save it as UTF-8.") from None
