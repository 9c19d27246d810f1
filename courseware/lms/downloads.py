"""How Moodle and Canvas name the files in a download, and want feedback files named."""

import re
from dataclasses import dataclass

# Moodle turns underscores in names into spaces, but some sites put a username in front.
MOODLE = re.compile(
    r"(?:^|/)(?P<name>[^/]*?)_(?P<key>[0-9]{1,20})_assignsubmission_(?P<plugin>[a-z0-9]+)"
    r"(?:_/|/|_)(?P<path>.+)$",
    re.DOTALL,
)
CANVAS_ANONYMOUS = re.compile(
    r"(?P<late>LATE_)?(?P<name>anon)_(?P<key>[A-Za-z0-9]{5})_"
    r"(?:[0-9]+_(?P<path>.+)|(?:text|link)\.html)"
)
CANVAS = re.compile(
    r"(?P<name>.*?)(?P<late>_LATE)?_(?P<key>[0-9]{1,20})_(?:[0-9]+_(?P<path>.+)|(?:text|link)\.html)"
)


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
        """Names repeat and change, so the platform's number is the id."""
        return f"{self.platform}-{self.key}"


def parse_entry(entry: str) -> Upload | None:
    if match := MOODLE.search(entry):
        name, key = match["name"], match["key"]
        # The importer splits at underscores, and skips names that start with . or ~
        label = re.sub(r"[_\\/\x00-\x1f]", " ", name).lstrip(".~ ")[:60] or "Participant"
        path = match["path"] if match["plugin"] == "file" else None
        return Upload("moodle", key, name, f"{label}_{key}_assignsubmission_file_", path)
    if "_assignsubmission_" in entry:  # a team's work with no number, which names nobody
        return None
    last = entry.rpartition("/")[2]
    for platform, pattern in [("canvas-anon", CANVAS_ANONYMOUS), ("canvas", CANVAS)]:
        if match := pattern.fullmatch(last):
            prefix = last.removesuffix(match["path"]) if match["path"] else ""
            key, name = match["key"], match["name"]
            return Upload(platform, key, name, prefix, match["path"], bool(match["late"]))
    return None
