"""`courseware init`: lay out the course in a new folder."""

import re
from pathlib import Path

from courseware import files
from courseware.console import say
from courseware.errors import CourseError

PACKAGE = Path(__file__).parent
# A wheel carries the course inside the package. In a checkout it lies beside it.
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parent
CONFIG = "nbgrader_config.py"
SHARED = ["START-HERE.md", "requirements.txt"]
IGNORED = """submitted/ autograded/ feedback/ reports/ upload*/ gradebook.db* .courseware*
/*.csv /*.zip __pycache__/ .ipynb_checkpoints/""".split()


def init(folder: Path, empty: bool = False) -> None:
    contents = {
        f"{top}/{name}": data
        for top in ("data", "proof", "source")
        for name, data in files.read_all(TEMPLATE / top).items()
    }
    contents[CONFIG] = (TEMPLATE / CONFIG).read_bytes()
    if empty:
        contents = _with_only_the_examples(contents)
    contents[".gitignore"] = "".join(f"{pattern}\n" for pattern in IGNORED).encode()
    for name in sorted({name.split("/")[0] for name in contents}):
        if (folder / name).exists() or (folder / name).is_symlink():
            raise CourseError(f"{folder / name} already exists, so nothing was written.")
    for name, data in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        # A wheel cannot hold links, so those that keep one editable copy of a file are remade.
        inner_path = "/".join(name.split("/")[2:])
        shared = [
            path for path in (f"source/{inner_path}", inner_path) if contents.get(path) == data
        ]
        if shared:
            (folder / name).symlink_to("../" * name.count("/") + shared[0])
        else:
            (folder / name).write_bytes(data)
    say(f"The course is in {folder}. It holds the answers, so keep it from students.")
    say(f"Next: change to {folder} and run `courseware build`.")


def _with_only_the_examples(course: dict[str, bytes]) -> dict[str, bytes]:
    contents = files.read_all(PACKAGE / "example")
    for folder in ("source", "source/example", "source/lesson"):
        contents |= {f"{folder}/{name}": course[f"source/{name}"] for name in SHARED}
    config = re.sub(rb"(?<=course_id = ).*", b'"my-course"', course[CONFIG])
    contents[CONFIG] = re.sub(rb"(?<=barred_packages = ).*", b'[]  # such as ["sklearn"]', config)
    return contents
