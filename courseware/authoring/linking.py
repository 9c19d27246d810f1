"""Link the course's shared files into the courseworks that need them, so each has one copy."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from courseware.console import say
from courseware.course import Course, checks_package
from courseware.errors import CourseError
from courseware.model.coursework import Way

IMPORT = re.compile(r"(?m)^\s*(?:from +(\w+)|import +([\w, .]+))")
WITH_CHECKS = ["START-HERE.md", "requirements.txt"]


def link_shared(course: Course) -> None:
    _remove_copies_of_checks(course)
    for name in course.names:
        with suppress(CourseError):  # the build goes on to report it
            coursework, folder = course.draft(name, outline=True).coursework, course.source / name
            code = "\n".join(c.source for c in coursework.cells if c.cell_type == "code")
            is_ours = coursework.is_conventional or checks_package.IMPORT.search(code)
            if coursework.way is Way.EXAMINED and is_ours:
                is_new = not (course.release / name).exists()
                links = _missing(course, folder, code, is_new)
                for link, target in links.items():
                    (folder / link).parent.mkdir(parents=True, exist_ok=True)
                    (folder / link).symlink_to(os.path.relpath(target, (folder / link).parent))
                if links:
                    say(f"Linked into {name}: {', '.join(sorted(links))}.")


def _remove_copies_of_checks(course: Course) -> None:
    """Delete old copies of `checks`, which the lecturer's own notebooks would import."""
    folders = course.source_folders
    checks_package.require_untouched(folders)
    copies = [path for folder in folders for path in checks_package.copy_in(folder)]
    for path in copies:
        path.unlink()
    for package in sorted({path.parent for path in copies}.difference(folders), reverse=True):
        shutil.rmtree(package / "__pycache__", ignore_errors=True)
        with suppress(OSError):  # it holds something else
            package.rmdir()
    if copies:
        say("Removed the course's copy of `checks`. Each release now gets the current one.")


def _leads_to(link: Path, target: Path) -> bool:
    return link.is_symlink() and link.resolve() == target.resolve()


def _missing(course: Course, folder: Path, code: str, is_new: bool) -> dict[str, Path]:
    wanted, texts = dict[str, Path](), [code]
    for text in texts:  # which grows, as modules import others
        for word in re.findall(r"\w+", str(IMPORT.findall(text))):
            for file, path in _module(course, folder, word).items():
                if file not in wanted:
                    wanted[file] = path
                    texts.append(path.read_text("utf-8", errors="replace"))
    # A module that is linked now may load any of the data files that it names.
    new = {f: t for f, t in zip(wanted, texts[1:]) if not os.path.lexists(folder / f)}
    if is_new and checks_package.IMPORT.search(code):
        wanted |= {file: course.source / file for file in WITH_CHECKS}
    loaders = "".join(new.values())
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
