"""Make the two files that an instructor would download from Moodle."""

import zipfile
from pathlib import Path

from courseware.model.coursework import Coursework
from courseware.text import spreadsheet
from demo.samples import SAMPLES, encode

PARTICIPANTS = {name: number for number, name in enumerate([*SAMPLES, "absent"], start=4711)}
HEADINGS = ["Identifier", "Full name", "Status", "Grade", "Maximum Grade", "Grade can be changed"]
HEADINGS += ["Last modified (submission)", "Last modified (grade)", "Feedback comments"]


def write_download(path: Path, coursework: Coursework) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for name, make in SAMPLES.items():
            folder = f"{name}_{PARTICIPANTS[name]}_assignsubmission_file"
            file = "my work/final (2).ipynb" if name == "mangled" else f"{coursework.name}.ipynb"
            archive.writestr(f"{folder}/{file}", encode(make(coursework)))
        archive.writestr("__MACOSX/._download", b"")


def write_worksheet(path: Path) -> None:
    statuses = {"absent": "No submission", "unfinished": "Submitted for grading - 2 hours late"}
    rows = [HEADINGS]
    for name, number in PARTICIPANTS.items():
        status = statuses.get(name, "Submitted for grading")
        rows.append([f"Participant {number}", name, status, "", "20.00", "Yes", "-", "-", ""])
    path.write_bytes(spreadsheet.encode(rows))
