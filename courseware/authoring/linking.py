"""Link the course's shared files into the courseworks that need them, so each has one copy."""

import os
import re
from contextlib import suppress
from pathlib import Path

from courseware.console import say
from courseware.course import Course
from courseware.errors import CourseError
from courseware.model.coursework import Way

IMPORT = re.compile(r"(?m)^\s*(?:from +(\w+)|import +([\w, .]+))")
WITH_CHECKS = ["START-HERE.md", "requirements.txt"]


def link_shared(course: Course) -> None:
    """Nothing is replaced, and a coursework that has all that it imports is left as it is."""
    for name in course.names:
        with suppress(CourseError):  # the build goes on to report it
            coursework, folder = course.draft(name, outline=True).coursework, course.source / name
            if coursework.way is Way.EXAMINED:
                code = [cell.source for cell in coursework.cells if cell.cell_type == "code"]
                links = _missing(course, folder, "\n".join(code))
                for link, target in links.items():
                    (folder / link).parent.mkdir(exist_ok=True)
                    (folder / link).symlink_to(os.path.relpath(target, (folder / link).parent))
                if links:
                    say(f"Linked into {name}, to go to students: {', '.join(sorted(links))}.")


def _missing(course: Course, folder: Path, code: str) -> dict[str, Path]:
    wanted, texts = dict[str, Path](), [code]
    for text in texts:  # which grows, as modules import others
        for file in (f"{word}.py" for word in re.findall(r"\w+", str(IMPORT.findall(text)))):
            path = next((p for p in (folder / file, course.source / file) if p.is_file()), None)
            if path and file not in wanted:
                wanted[file] = path
                texts.append(path.read_text("utf-8", errors="replace"))
    if "checks.py" in wanted and not os.path.lexists(folder / "checks.py"):  # so it is new
        wanted |= {file: course.source / file for file in WITH_CHECKS}
    # A module that is linked now may load any of the data files that it names.
    new = "".join(t for t, f in zip(texts[1:], wanted) if not os.path.lexists(folder / f))
    data = [p for p in course.root.glob("data/*") if f"data/{p.name}" in code or p.name in new]
    wanted |= {f"data/{path.name}": path for path in data}
    return {f: p for f, p in wanted.items() if p.is_file() and not os.path.lexists(folder / f)}
