"""How Moodle and Canvas name the files in a download, and want feedback files named."""

import re
from collections.abc import Collection
from dataclasses import dataclass

# Moodle turns underscores in names into spaces, but some sites put a username in front.
MOODLE = re.compile(
    r"(?:^|/)(?P<name>[^/]*?)_(?P<key>[0-9]{1,20})_assignsubmission_(?P<plugin>[a-z0-9]+)"
    r"(?:_/|/|_)(?P<path>.+)$",
    re.DOTALL,
)
MOODLE_TEAMLESS = re.compile(r"(?:^|/)(?P<name>[^/_]+)_assignsubmission_")
CANVAS_ANONYMOUS = re.compile(
    r"(?P<late>LATE_)?(?P<name>anon)_(?P<key>[A-Za-z0-9]{5})_"
    r"(?:[0-9]+_(?P<path>.+)|(?:text|link)\.html)"
)
AFTER_NAME = (
    r"(?P<late>_LATE)?_(?P<key>[0-9]{1,20})_"
    r"(?:(?P<attachment>[0-9]+)_(?P<path>.+)|(?:text|link)\.html)"
)
CANVAS = re.compile(rf"(?P<name>.*?){AFTER_NAME}")
CANVAS_NUMBERED = re.compile(rf"(?P<name>.*?_[0-9]+){AFTER_NAME}")


@dataclass(frozen=True)
class Upload:
    platform: str
    key: str
    name: str
    prefix: str  # of a feedback file
    path: str | None  # the student's own name for the file; None for text typed into the platform
    late: bool = False

    @property
    def student(self) -> str:
        """The student's id, made from the platform's number, since names repeat and change."""
        return f"{self.platform}-{self.key}"


def parse_entry(entry: str, users: Collection[str] = ()) -> Upload | None:
    """Whose a file in a download is. `users` are the numbers in Canvas's gradebook, if known."""
    if match := MOODLE.search(entry):
        name, key = match["name"], match["key"]
        path = match["path"] if match["plugin"] == "file" else None
        return Upload("moodle", key, name, moodle_prefix(name, key), path)
    if "_assignsubmission_" in entry:  # a team's work with no number, which names nobody
        return None
    last = entry.rpartition("/")[2]
    anonymous = CANVAS_ANONYMOUS.fullmatch(last)
    if not (match := anonymous or _canvas_match(last, users)):
        return None
    platform = "canvas-anon" if anonymous else "canvas"
    prefix = last.removesuffix(match["path"]) if match["path"] else ""
    return Upload(platform, match["key"], match["name"], prefix, match["path"], bool(match["late"]))


def moodle_prefix(name: str, key: str) -> str:
    # The importer splits at underscores, and skips names that start with . or ~
    label = re.sub(r"[_\\/\x00-\x1f]", " ", name)
    return f"{label.lstrip('.~ ')[:60] or 'Participant'}_{key}_assignsubmission_file_"


def _canvas_match(file: str, users: Collection[str]) -> re.Match[str] | None:
    """Parse a file's name as Canvas's, or return None where it could be read two ways.

    In group_3_90210_555_x.ipynb the first number may end a group's name, or the last begin the
    file's.
    """
    student, group = CANVAS.fullmatch(file), CANVAS_NUMBERED.fullmatch(file)
    if not (student and group) or group.end("name") != student.end("key"):
        return student
    if len(known := [match for match in (student, group) if match["key"] in users]) == 1:
        return known[0]
    if re.search(r"(^|_)(group|team)$", student["name"]):
        return group
    first, second, third = student["key"], group["key"], group["attachment"] or "0"
    if len(first) > 3 or int(third) < int(second):  # a site has more attachments than users
        return student
    return group if len(second) > 4 else None
