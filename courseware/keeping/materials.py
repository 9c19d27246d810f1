"""Copy what marks are made from, so that an archive is a course that stands by itself."""

import ast
import re
import shutil
import sys
from pathlib import Path

from traitlets.config import Config, PyFileConfigLoader

from courseware import files
from courseware.course import CONFIG_FILE, Course

BESIDE_THE_CONFIGURATION = {".py", ".yml", ".yaml", ".toml", ".ini"}
PLACES = ("source", "release", "submitted", "autograded", "feedback")
OWN_PLACES = """
# Added by `courseware archive`, so that this folder uses nothing of the live course.
from pathlib import Path as _Path

c = get_config()
c.CourseDirectory.root = str(_Path(__file__).resolve().parent)
c.CourseDirectory.db_url = f"sqlite:///{c.CourseDirectory.root}/gradebook.db"
"""


def copy_materials(course: Course, archive: Path) -> None:
    """Copy the sources and configuration. Links are resolved, since their targets will change."""
    root, config = course.root, course.config
    ends = [config.IncludeHeaderFooter.get(end) for end in ("header", "footer")]
    paths = {name: root / name for name in ("data", "proof", *filter(None, ends))}
    paths |= {path.name: path for path in root.glob("[!.]*") if _supports_configuration(path)}
    for name, path in ({"source": course.source, "release": course.release} | paths).items():
        if not (target := archive / name).resolve().is_relative_to(archive.resolve()):
            continue  # a header that lies outside the course
        if path.is_dir():
            shutil.copytree(path, target, ignore=_litter, dirs_exist_ok=True)
        elif path.is_file():
            files.write(target, path.read_bytes())
    own = (root / CONFIG_FILE).read_bytes() if (root / CONFIG_FILE).is_file() else b""
    lines = [f'c.CourseDirectory.{place}_directory = "{place}"' for place in PLACES]
    added = "\n".join([OWN_PLACES, *lines, *_set_elsewhere(course), ""])
    files.write(archive / CONFIG_FILE, own + b"\n" + added.encode())


def _supports_configuration(path: Path) -> bool:
    is_plugin = path.name in sys.modules.keys() - {"courseware"} and (path / "__init__.py").exists()
    return is_plugin or path.is_file() and path.suffix in BESIDE_THE_CONFIGURATION


def _litter(folder: str, names: list[str]) -> list[str]:
    caches = ("__pycache__", ".ipynb_checkpoints", ".git")
    return [name for name in names if name in caches or not Path(folder, name).exists()]


def _set_elsewhere(course: Course) -> list[str]:
    """Lines for what Jupyter's own folders set, less a server's settings, which may be secret."""
    own, lines = Config(), []
    if (course.root / CONFIG_FILE).is_file():
        own = PyFileConfigLoader(CONFIG_FILE, str(course.root)).load_config()
    for section, values in course.config.items():
        if not isinstance(values, Config) or re.search("(App|Provider)$", section):
            continue
        for name, value in values.items():
            is_place = section == "CourseDirectory" and re.search("root|db_url|_directory$", name)
            if not is_place and own[section].get(name) != value and _is_literal(value):
                lines.append(f"c.{section}.{name} = {value!r}")
    return lines


def _is_literal(value: object) -> bool:
    try:
        return bool(ast.literal_eval(repr(value)) == value)
    except (ValueError, SyntaxError):
        return False
