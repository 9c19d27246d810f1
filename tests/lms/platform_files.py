"""Worksheets and downloads laid out as Moodle 4.1 gives them, and its importers' rules."""

import csv
import io
import shutil
import zipfile

from courseware.collect import collect
from courseware.export import export
from tests.tiny import zipped

SENT, WHEN = "Submitted for grading", "Monday, 2 March 2026, 4:05 PM"


def person(key, name="", status=SENT, team=None, graded="-", grade="", comment=""):
    row = {"Identifier": f"Participant {key}"}
    row |= {"Full name": name, "Email address": f"{key}@example.invalid"} if name else {}
    row |= {"Status": status} | ({"Group": team} if team else {})
    row |= {"Grade": grade, "Maximum Grade": "19.00", "Grade can be changed": "Yes"}
    row["Last modified (submission)"] = WHEN if status.startswith(SENT) else "-"
    return row | {"Last modified (grade)": graded, "Feedback comments": comment}


def write_rows(path, rows):
    with open(path, "w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def read_rows(path):
    return list(csv.DictReader(io.StringIO(path.read_text("utf-8-sig"))))


def bring_in(tiny, uploads, people=None, **options):
    """`uploads` is by the name and number that begin an entry."""
    entries = {f"{who}_assignsubmission_file/tiny.ipynb": data for who, data in uploads.items()}
    worksheet = write_rows(tiny.root / "grades.csv", people) if people else None
    return collect(
        tiny.course, "tiny", zipped(tiny.root / "download.zip", entries), worksheet, **options
    )


def keep_only(tiny, *keys):
    """Each student costs a page in every export."""
    for folder in list(tiny.root.glob("submitted/*")):
        if folder.name not in {f"moodle-{key}" for key in keys}:
            shutil.rmtree(folder)


def uploads(tiny, *keys):
    """The stored submissions, as Moodle would give them again."""
    found = {key: next(tiny.root.glob(f"submitted/moodle-{key}/tiny/upload/*")) for key in keys}
    return {f"S{k}_{k}_assignsubmission_file/{p.name}": p.read_bytes() for k, p in found.items()}


def collect_again(tiny, people, keys=(1, 2, 3)):
    download = zipped(tiny.root / "download.zip", uploads(tiny, *keys))
    return collect(tiny.course, "tiny", download, write_rows(tiny.root / "grades.csv", people))


def send_out(tiny, people, name="grades.csv", out="out", **options):
    """Return the grades in order, empty where there is no row, and note whether all was handled."""
    worksheet = write_rows(tiny.root / name, people)
    tiny.handled = export(tiny.course, "tiny", tiny.root / out, worksheet, **options)
    sent = {row["Identifier"]: row["Grade"] for row in read_rows(tiny.root / out / name)}
    assert all(sent.values()), "a row was sent with no mark of ours"
    return [sent.get(row["Identifier"], "") for row in people]


def feedback_zip(tiny):
    if not (tiny.root / "out/tiny-feedback.zip").exists():
        return {}
    with zipfile.ZipFile(tiny.root / "out/tiny-feedback.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def by_number(tiny):
    """Moodle reads the second field of a feedback file's name, and ignores the first."""
    return {name.split("_")[1]: page.decode() for name, page in feedback_zip(tiny).items()}


def edit_table(tiny, student, **cells):
    rows = read_rows(path := tiny.root / "tiny-lateness.csv")
    row = next(row for row in rows if row["Student"] == student)
    row.update({heading.capitalize().replace("_", " "): text for heading, text in cells.items()})
    write_rows(path, [dict.fromkeys(row, "") | other for other in rows])


def said(capsys):
    return " ".join(capsys.readouterr().out.split())
