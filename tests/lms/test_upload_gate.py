"""What holds up a mark or a page, and that `status` agrees with `export` about it."""

import re
import shutil
import subprocess
import zipfile

import pytest

from courseware import cli
from courseware.errors import CourseError
from courseware.export import export
from courseware.feedback import feedback
from courseware.marks.gradebook import open_gradebook
from courseware.marks.upload import Gate, Reason
from courseware.status import status
from tests.keeping.conftest import contents
from tests.lms.platform_files import (
    SENT,
    WHEN,
    by_number,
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
BOTH = [person(1), person(2)]


@pytest.fixture
def two(stored):
    keep_only(stored, 1, 2)
    return stored


def reasons(tiny):
    results = tiny.results()
    with open_gradebook(tiny.course) as gradebook:
        gate = Gate(gradebook, tiny.coursework)
        return {s: [h.reason for h in gate.holds_at_last_export(r)] for s, r in results.items()}


def shown(tiny, capsys):
    capsys.readouterr()
    before = contents(tiny.root)
    status(tiny.course, ["tiny"])
    assert contents(tiny.root) == before
    return said(capsys)


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        (person(1, status=f"{SENT} - 3 days late"), Reason.LATENESS_UNCOLLECTED),
        (person(1, grade="3.00"), Reason.CHANGED_THERE),
        (person(1, status="Draft (not submitted)"), Reason.DRAFT),
        (person(1) | {"Grade can be changed": "No"}, Reason.LOCKED),
        (person(9, status="No submission"), Reason.NO_ROW),
    ],
)
def test_one_student_is_held_and_the_other_goes(two, capsys, row, reason):
    assert send_out(two, [row, person(2)]) == ["", "12.50"] and list(by_number(two)) == ["2"]
    assert two.handled is not reason.needs_attention and reason.cause in said(capsys)
    assert reasons(two) == {"moodle-1": [reason], "moodle-2": []}
    text = shown(two, capsys)
    assert "1 held, 0 ready, 1 exported" in text and reason.cause in text


def test_lateness_is_no_longer_a_hold_once_it_is_collected(two):
    rows = [person(1, "S1", f"{SENT} - 3 days late")]
    send_out(two, rows)
    collect_again(two, rows, keys=[1])
    assert reasons(two)["moodle-1"] == [] and send_out(two, rows) == ["0.00"]


def test_lateness_that_costs_nothing_holds_nobody(two):
    two.configure("c.LateSubmissionPlugin.penalty_method = 'none'")
    assert send_out(two, [person(2, status=f"{SENT} - 3 days late")]) == ["12.50"]


def test_a_dispute_holds_the_mark_until_it_is_settled(tmp_path, capsys):
    zipfile.ZipFile(ROOT / "tests/promises/release-3.zip").extractall(tmp_path)
    tiny = Tiny(tmp_path / "course")
    keep_only(tiny, 1, 2)
    tiny.enter("moodle-2", why=1)  # after the settlement at 4, which was the moderator's mark
    assert send_out(tiny, BOTH, not_uploaded=True) == ["17.00", ""] and not tiny.handled
    assert "Next: settle it in `courseware review tiny`" in shown(tiny, capsys)
    tiny.enter("moodle-2", why=4)
    assert send_out(tiny, BOTH) == ["17.00", "14.26"] and tiny.handled


def test_work_replaced_by_hand_waits_for_a_fresh_worksheet(two):
    send_out(two, BOTH)
    two.submit(two.notebook(double=None, why=None), "moodle-1")
    two.mark()
    two.enter("moodle-1", why=0, picture=0)
    assert send_out(two, BOTH) == ["", "12.50"] and list(by_number(two)) == ["2"]
    assert reasons(two)["moodle-1"] == [Reason.OLD_WORKSHEET]
    assert send_out(two, [person(1, graded=WHEN, grade="19.00"), person(2)])[0] == "9.00"


def test_pages_wait_for_an_open_extension_wherever_they_would_go(stored, capsys):
    keep_only(stored, 1, 8)  # 8 came by no platform, and so would be released by nbgrader
    rows = [person(1, "S1"), person(8, "S8"), person(9, "S9", "No submission")]
    collect_again(stored, rows, keys=[1])
    edit_table(stored, "moodle-9", extension="2099-01-01 12:00 UTC")
    assert send_out(stored, rows) == ["19.00", "13.00", ""] and not by_number(stored)
    assert (
        "Feedback will follow" in read_rows(stored.root / "out/grades.csv")[0]["Feedback comments"]
    )
    text = shown(stored, capsys)
    assert "0 held, 0 ready, 2 exported" in text and "when the extensions have ended" in text
    feedback(stored.course, "tiny")
    assert not list(stored.root.glob("feedback/moodle-8/tiny/*.html"))
    feedback(stored.course, "tiny", pages_now=True)
    assert list(stored.root.glob("feedback/moodle-8/tiny/*.html"))

    edit_table(stored, "moodle-9", extension="2026-03-09 12:00 UTC")
    assert "Next: run `courseware export tiny" in shown(stored, capsys)
    rows[0] |= {
        "Feedback comments": read_rows(stored.root / "out/grades.csv")[0]["Feedback comments"]
    }
    assert send_out(stored, rows) and list(by_number(stored)) == ["1", "8"] and stored.handled
    comment = read_rows(stored.root / "out/grades.csv")[0]["Feedback comments"]
    assert comment == "Mark for tiny: 19 out of 19. See the feedback file."


def test_a_zero_that_moodle_may_skip_is_listed(stored, capsys):
    keep_only(stored, 1, 3)
    assert send_out(stored, [person(1), person(3)]) == ["19.00", "0.00"]
    assert re.search("a blank grade: Participant 3 Late:", said(capsys))


def test_status_names_the_one_next_step(two, capsys):
    assert "2 collected, 2 marked, 0 waiting for a person, 0 held, 2 ready" in shown(two, capsys)
    with open_gradebook(two.course) as gradebook:
        grade = gradebook.book.find_grade("why", "tiny", "tiny", "moodle-2")
        grade.manual_score, grade.needs_manual_grade = None, True
        gradebook.commit()
    text = shown(two, capsys)
    assert "1 waiting for a person" in text and text.endswith("run `courseware review tiny`.")
    two.submit(b"%PDF", "late-comer", "work.pdf")
    text = shown(two, capsys)
    assert "3 collected, 2 marked" in text and text.endswith("run `courseware mark tiny`.")
    two.edit_source("62676", "62677")
    status(two.course)
    text = said(capsys)
    assert "Run `courseware build` first" in text and "other: nothing is collected" in text


def test_a_table_saved_as_a_workbook_stops_the_export(two):
    (two.root / "tiny-lateness.xlsx").write_bytes(b"PK")
    with pytest.raises(CourseError, match="Save it as 'CSV UTF-8'"):
        export(two.course, "tiny", two.root / "out")


def test_git_ignores_each_folder_of_students_data(two):
    shutil.rmtree(two.root / "reports"), shutil.rmtree(two.root / "feedback")
    collect_again(two, [person(1, "S1")], keys=[1])
    export(two.course, "tiny", two.root / "to send")
    export(two.course, "tiny", two.root)  # which must not hide the whole course
    subprocess.run(["git", "init", "-q"], cwd=two.root, check=True)
    seen = subprocess.check_output(["git", "status", "-s"], cwd=two.root, text=True)
    assert "source/" in seen and not re.search("to send|reports/|feedback/", seen)


@pytest.mark.parametrize(
    "words",
    ["collect tiny new.zip", "mark tiny", "export tiny", "feedback tiny", "archive x", "forget S1"],
)
def test_a_command_that_writes_waits_its_turn_and_status_need_not(two, words, monkeypatch, capsys):
    monkeypatch.chdir(two.root)
    before = contents(two.root)
    with two.course.lock():
        assert cli.main(words.split()) == 2 and "is running" in capsys.readouterr().err
        assert cli.main(["status", "tiny"]) == 0
    assert contents(two.root) == before
