import zipfile

import pytest

from courseware.errors import CourseError
from courseware.explain import explain
from courseware.export import export
from courseware.marks import sittings
from courseware.marks.gradebook import open_gradebook
from courseware.marks.sheet import Concern
from demo.samples import encode
from tests.lms.platform_files import (
    SENT,
    bring_in,
    collect_again,
    edit_table,
    keep_only,
    person,
    read_rows,
    said,
    send_out,
)
from tests.tiny import ROOT, Tiny

pytestmark = pytest.mark.slow
MONTHS_LATE = f"{SENT} - 159 days 17 hours late"
MARCH, AUGUST = (
    f"Extension granted until: 14 {month} 2026, 4:00 PM" for month in ("March", "August")
)


def earlier(tiny, student):
    with open_gradebook(tiny.course) as gradebook:
        return sittings.earlier(tiny.results()[student].submission, gradebook)


def test_a_mark_that_version_2_exported_outlasts_two_resits(tmp_path, capsys):
    zipfile.ZipFile(ROOT / "tests/promises/release-2.zip").extractall(tmp_path)
    tiny = Tiny(tmp_path / "course")
    keep_only(tiny, 2)
    first = tiny.results()["moodle-2"]
    name = first.submission.receipt.name
    work = (first.submission.folder / "tiny.ipynb").read_bytes()
    tiny.enter("moodle-2", comment="Say why.")
    rows = [person(2, name, MONTHS_LATE)]
    bring_in(tiny, {f"{name}_2": tiny.notebook()}, rows)
    tiny.mark()
    assert send_out(tiny, rows) == [""] and "a resit with no extension" in said(capsys)
    assert {m.kind for m in tiny.results()["moodle-2"].matters} <= {Concern.RESAT, Concern.CHANGED}
    tiny.enter("moodle-2", why=5, picture=0, comment="Much better.")
    edit_table(tiny, "moodle-2", penalty="cap 40%")
    assert send_out(tiny, rows) == [""]
    edit_table(tiny, "moodle-2", late_by="0")
    assert send_out(tiny, rows) == ["7.60"] and "fresh worksheet" not in said(capsys)

    tiny.submit(tiny.notebook(double_sum=None), "moodle-2")  # by email, over the last
    tiny.mark()
    one, two = earlier(tiny, "moodle-2")
    assert (one["total"], two["total"]) == (13.5, 7.6) and "from 17 to 7.6" in two["account"]
    assert (tiny.root / one["folders"][0] / "tiny.ipynb").read_bytes() == work
    assert "Much better." in (tiny.root / two["folders"][0] / "tiny.html").read_text()
    assert [(m.exercise, m.kind) for m in tiny.results()["moodle-2"].matters][-1] == (
        "why",
        Concern.RESAT,
    )
    capsys.readouterr()
    explain(tiny.course, "tiny", "moodle-2")
    out = said(capsys)
    assert "Sitting 1 of 3" in out and "13.5 / 19" in out and "comment: Say why." in out


@pytest.mark.parametrize(
    ("before", "cells", "after", "grade"),
    [
        (SENT, {}, MONTHS_LATE, ""),
        (f"{SENT} - {MARCH}", {}, f"{MONTHS_LATE} - {MARCH}", ""),
        (SENT, {"extension": "3 days"}, MONTHS_LATE, ""),
        (SENT, {"late_by": "1 day"}, MONTHS_LATE, ""),
        (SENT, {"penalty": "10%"}, f"{SENT} - 2 hours late - {AUGUST}", ""),
        (f"{SENT} - {MARCH}", {}, f"{SENT} - 2 hours late - {AUGUST}", "18.05"),
        (SENT, {"penalty": "waived"}, MONTHS_LATE, "19.00"),
    ],
)
def test_a_resit_is_charged_only_for_what_was_said_of_it(stored, before, cells, after, grade):
    """Even with the very same files, and though Moodle said Reopened in between."""
    keep_only(stored, 1)
    stored.configure("c.Lateness.per_day = 0.05")
    collect_again(stored, [person(1, "S1", before)], keys=[1])
    edit_table(stored, "moodle-1", **cells)
    (exported,) = send_out(stored, [person(1, "S1", before)])
    collect_again(stored, [person(1, "S1", "Reopened - 116 days 17 hours late")], keys=[1])
    collect_again(stored, [person(1, "S1", after)], keys=[1])
    assert [sitting["total"] for sitting in earlier(stored, "moodle-1")] == [float(exported)]
    assert stored.results()["moodle-1"].awaiting == {"why", "picture"}
    stored.enter("moodle-1", why=5, picture=2)
    assert send_out(stored, [person(1, "S1", after)]) == [grade]


def test_work_that_was_never_exported_is_no_sitting(stored):
    send_out(stored, [person(2)])
    bring_in(stored, {"S1_1": stored.notebook()})
    assert not earlier(stored, "moodle-1")


def test_emailed_work_stays_until_a_person_chooses(stored, capsys):
    keep_only(stored, 8)
    folder, rows = stored.root / "submitted/moodle-8", [person(8, "S8")]
    emailed, uploaded = stored.results()["moodle-8"].submission.digest, encode(stored.notebook())
    for _ in range(2):
        assert not bring_in(stored, {"S8_8": uploaded}, rows)
        assert "Move the one that is not to count into submitted/moodle-8/earlier/" in said(capsys)
    assert stored.results()["moodle-8"].submission.digest == emailed
    assert send_out(stored, rows) == [""]
    (folder / "tiny.downloaded").rename(folder / "earlier/tiny.downloaded")
    assert bring_in(stored, {"S8_8": uploaded}, rows) and send_out(stored, rows) == ["13.00"]

    assert not bring_in(stored, {"S8_8": uploaded + b" "}, rows)
    (folder / "tiny").rename(folder / "earlier/tiny")
    assert bring_in(stored, {"S8_8": uploaded + b" "}, rows)
    assert sorted(path.name for path in folder.iterdir()) == ["earlier", "tiny"]
    assert (folder / "tiny/tiny.ipynb").read_bytes() == uploaded + b" "

    stored.submit(stored.notebook(double=None), "moodle-8")  # over what was collected
    assert not bring_in(stored, {"S8_8": uploaded + b"  "}, rows)
    assert (folder / "tiny/tiny.ipynb").read_bytes() == encode(stored.notebook(double=None))


@pytest.mark.parametrize(
    ("senders", "listed", "is_refused"),
    [
        (["A_21", "B_22", "C_23"], [], True),
        (["A_21", "B_22", "S1_1"], [], True),
        (["Quill_1", "Marsh_2"], [], True),
        (["A_21"], [21, 22], True),
        (["A_21"], [], False),
        (["A_21", "B_22"], [*range(1, 9), 21, 22], False),
        (["Participant_1", "Participant_2"], [], False),
    ],
)
def test_another_class_is_not_pooled_with_the_exported_one(stored, senders, listed, is_refused):
    keep_only(stored, 1, 2, 3)
    collect_again(stored, [person(1, "S1")])
    export(stored.course, "tiny", stored.root / "out")
    uploads, rows = dict.fromkeys(senders, stored.notebook()), [person(key) for key in listed]
    table = read_rows(stored.root / "tiny-lateness.csv")
    if is_refused:
        with pytest.raises(CourseError, match=r"courseware archive LABEL.*--same-class"):
            bring_in(stored, uploads, rows)
        assert read_rows(stored.root / "tiny-lateness.csv") == table
        assert not list(stored.root.glob("submitted/moodle-2?"))
    assert bring_in(stored, uploads, rows, same_class=is_refused)
