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
# The nine files of version 2, which the package replaces.
OLD_CHECKS = """checks check_calls check_cases check_hints check_history check_results check_rules
check_summary check_tables""".split()


def link_shared(course: Course) -> None:
    """A coursework that has all that it imports is left as it is, even with older checks."""
    for name in course.names:
        with suppress(CourseError):  # the build goes on to report it
            coursework, folder = course.draft(name, outline=True).coursework, course.source / name
            if coursework.way is Way.EXAMINED:
                code = "\n".join(c.source for c in coursework.cells if c.cell_type == "code")
                if outdated := _outdated(course, folder):
                    for path in outdated:
                        path.unlink()
                    say(f"Removed from {name} its links to the old checks.")
                links = _missing(course, folder, code)
                for link, target in links.items():
                    (folder / link).parent.mkdir(parents=True, exist_ok=True)
                    (folder / link).symlink_to(os.path.relpath(target, (folder / link).parent))
                if links:
                    shown = sorted({re.sub(r"^checks/.*", "checks/", link) for link in links})
                    say(f"Linked into {name}, to go to students: {', '.join(shown)}.")


def _outdated(course: Course, folder: Path) -> list[Path]:
    """Links to the checks that can no longer work, once the course has them as a package."""
    package = course.source / "checks"
    if not package.is_dir():
        return []
    if (folder / "checks").is_symlink():  # nbgrader would drop it
        return [folder / "checks"] if _leads_to(folder / "checks", package) else []
    old = [folder / f"{module}.py" for module in OLD_CHECKS]
    old = [p for p in old if _leads_to(p, course.source / p.name)]
    if not (folder / "checks/__init__.py").exists() and all(path.exists() for path in old):
        old = []
    gone = [p for p in folder.glob("checks/*") if _leads_to(p, package / p.name) and not p.exists()]
    return old + gone


def _leads_to(link: Path, target: Path) -> bool:
    return link.is_symlink() and link.resolve() == target.resolve()


def _missing(course: Course, folder: Path, code: str) -> dict[str, Path]:
    wanted, texts = dict[str, Path](), [code]
    for text in texts:  # which grows, as modules import others
        for word in re.findall(r"\w+", str(IMPORT.findall(text))):
            for file, path in _module(course, folder, word).items():
                if file not in wanted:
                    wanted[file] = path
                    texts.append(path.read_text("utf-8", errors="replace"))
    # A module that is linked now may load any of the data files that it names.
    new = {f: t for f, t in zip(wanted, texts[1:]) if not os.path.lexists(folder / f)}
    if new.keys() & {"checks.py", "checks/__init__.py"}:
        wanted |= {file: course.source / file for file in WITH_CHECKS}
    loaders = "".join(text for file, text in new.items() if not file.startswith("checks/"))
    data = [p for p in course.root.glob("data/*") if f"data/{p.name}" in code or p.name in loaders]
    wanted |= {f"data/{path.name}": path for path in data}
    return {f: p for f, p in wanted.items() if p.is_file() and not os.path.lexists(folder / f)}


def _module(course: Course, folder: Path, name: str) -> dict[str, Path]:
    """The files of the coursework's own module or package of this name, or else the course's."""
    for home in (folder, course.source):
        if (first := home / name / "__init__.py").is_file():
            if _leads_to(first, course.source / name / first.name):
                home = course.source  # which may have gained a file
            return {p.relative_to(home).as_posix(): p for p in (home / name).rglob("*.py")}
        if (home / f"{name}.py").is_file():
            return {f"{name}.py": home / f"{name}.py"}
    return {}
