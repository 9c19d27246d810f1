import re
from datetime import datetime

import pytest
from sqlalchemy import text

from courseware.errors import CourseError
from courseware.export import export
from courseware.marks.gradebook import open_gradebook
from courseware.marks.lateness import late_table
from tests.lms.platform_files import (
    SENT,
    WHEN,
    bring_in,
    by_number,
    collect_again,
    edit_table,
    keep_only,
    person,
    read_rows,
    said,
    send_out,
)

pytestmark = pytest.mark.slow
LATE = "moodle-3"  # by 17 hours, with 16 marks of 19 before the penalty
PER_DAY = "c.Lateness.per_day = 0.05\nc.Lateness.zero_after_days = 7"


def settled(tiny, student=LATE):
    """The total that is exported, having checked that formgrader shows the same."""
    tiny.handled = export(tiny.course, "tiny", tiny.root / "out")
    row = next(r for r in read_rows(tiny.root / "out/tiny-marks.csv") if r["Student"] == student)
    if not row["Total"]:
        return None
    with open_gradebook(tiny.course) as gradebook:
        found = gradebook.book.find_submission("tiny", student)
        assert found.score - found.late_submission_penalty == pytest.approx(
            float(row["Total"]), abs=0.006
        )
    return float(row["Total"])


def stamp(tiny, written, student=LATE):
    tiny.submit(written.encode(), student, "timestamp.txt")


def run_sql(tiny, statement):
    with open_gradebook(tiny.course) as gradebook:
        gradebook.db.execute(text(statement))
        gradebook.commit()


def test_stored_penalties_stand_and_reading_writes_nothing(stored):
    settled(stored)
    before = (stored.root / "gradebook.db").read_bytes()
    assert [stored.results()[s].total for s in (LATE, "moodle-6")] == [0, 9.5]
    stamp(stored, "2026-03-02 16:30:00 +0100")
    assert stored.results()[LATE].total == 16
    assert (stored.root / "gradebook.db").read_bytes() == before


@pytest.mark.parametrize("by_nbgrader", [False, True])
@pytest.mark.parametrize(
    "remove",
    [
        lambda tiny: stamp(tiny, "2026-03-02 16:30:00 BST"),
        lambda tiny: (tiny.root / f"submitted/{LATE}/tiny/timestamp.txt").unlink(),
        lambda tiny: run_sql(tiny, "update assignment set duedate = null"),
        lambda tiny: run_sql(
            tiny, "update submitted_assignment set extension = '1970-01-02 00:00:00'"
        ),
        lambda tiny: tiny.configure("c.LateSubmissionPlugin.penalty_method = 'none'"),
    ],
)
def test_a_penalty_goes_with_its_cause_unless_a_person_set_it(stored, remove, by_nbgrader):
    keep_only(stored, 3, 6)
    if by_nbgrader:
        run_sql(stored, "delete from courseware_record where key like 'penalty/%'")
        assert settled(stored) == 0
    remove(stored)
    assert (settled(stored), stored.results()["moodle-6"].total) == (16, 9.5)


def test_a_penalty_that_nbgrader_set_before_the_written_marks_does_not_grow(stored):
    run_sql(stored, "delete from courseware_record where key like 'penalty/%'")
    run_sql(
        stored,
        "update submitted_notebook set late_submission_penalty = min(late_submission_penalty, 12)",
    )
    assert settled(stored) == settled(stored) == 4
    edit_table(stored, LATE, extension="1 day")
    assert settled(stored) == 16


def test_a_time_that_is_only_in_the_gradebook_counts(stored):
    with open_gradebook(stored.course) as gradebook:
        gradebook.book.find_submission("tiny", "moodle-2").timestamp = datetime(2026, 3, 3)
        gradebook.commit()
    assert settled(stored, "moodle-2") == settled(stored, "moodle-2") == 0


def test_an_unreadable_time_holds_back_that_student_alone(stored, capsys):
    stamp(stored, "02/06/2026 15:00")
    assert settled(stored) is None and not stored.handled
    assert "timestamp.txt: '02/06/2026 15:00' does not say which is the day" in said(capsys)
    assert settled(stored, "moodle-1") == 19
    stored.configure("c.LateSubmissionPlugin.penalty_method = 'none'")  # so it cannot matter
    assert settled(stored) == 16 and "02/06/2026" in said(capsys)


@pytest.mark.parametrize(
    ("cells", "total"),
    [
        ({}, 15.05),
        ({"late_by": "1 day"}, 15.05),
        ({"late_by": "1 day 1 sec"}, 14.1),
        ({"late_by": "7 days"}, 9.35),
        ({"late_by": "7 days 1 min"}, 0),
        ({"late_by": "0"}, 16),
        ({"late_by": "3 days", "extension": "48 hours"}, 15.05),
        ({"late_by": "3 days", "extension": "2026-03-04 17:00 +0100"}, 15.05),
        ({"submitted": "2026-03-04 11:00 EST"}, 14.1),
        ({"extension": "2026-03-03 09:00 UTC"}, 16),
        ({"penalty": "Waived"}, 16),
        ({"penalty": "2,5"}, 13.5),
        ({"penalty": "10%"}, 14.1),
        ({"penalty": "99"}, 0),
        ({"penalty": "0.1"}, None),
        ({"penalty": "cap 0,4"}, None),
        ({"penalty": "0.1 marks"}, 15.9),
        ({"penalty": "0.5%"}, 15.91),
        ({"penalty": "cap 40%"}, 7.6),
        ({"penalty": "cap 15.5"}, 15.05),
        ({"extension": "2026-03-01 16:00 UTC", "submitted": "2026-03-02 12:00 UTC"}, 16),
        ({"penalty": "-2"}, None),
        ({"late_by": "2"}, None),
        ({"submitted": "2026-03-04 11:00"}, None),
        ({"extension": "04/03/2026 16:00 UTC"}, None),
        ({"platform_says": "2 days"}, None),
    ],
)
def test_the_table_and_the_policy_by_the_day(stored, cells, total):
    keep_only(stored, 3)
    stored.configure(PER_DAY)
    late_table.fill(stored.course, "tiny", {LATE: ""}, {})
    edit_table(stored, LATE, **cells)
    assert settled(stored) == total


def test_moodles_status_decides_and_everybody_is_told(stored, capsys):
    stored.configure(PER_DAY)
    open_still = "Extension granted until: Monday, 2 March 2099, 4:05 PM"
    ended = "Extension granted until: Monday, 2 March 2020, 4:05 PM"
    people = [
        person(1, "S1", f"{SENT} - 1 day 2 hours late - Graded"),
        person(2, "S2", f"{SENT} - 19 secs late - {ended}"),
        person(3, "S3"),
        person(9, "S9", f"No submission - {open_still}"),
    ]
    assert collect_again(stored, people)
    assert send_out(stored, people) == ["17.10", "11.55", "16.00", ""] and not by_number(stored)
    assert "--pages-now): S9 (moodle-9): in Moodle, until Monday, 2 March 2099" in said(capsys)
    send_out(stored, people, pages_now=True)
    out, page = said(capsys), by_number(stored)["1"]
    assert "S1 (moodle-1): 1 day 2 hours late, penalty 1.9, from 19 to 17.1" in out
    assert "S2 (moodle-2): in Moodle, until Monday, 2 March 2020" in out
    assert "1 day 2 hours late" in page and "from 19 to 17.1" in page

    people[0] = person(1, "S1", f"{SENT} - {ended}")  # granted after collecting
    assert send_out(stored, people)[0] == "" and "(Participant 1): on time" in said(capsys)
    collect_again(stored, people)
    assert send_out(stored, people, not_uploaded=True)[0] == "19.00"


def test_collect_keeps_the_lecturers_edits_however_they_were_saved(stored):
    table = stored.root / "tiny-lateness.csv"
    table.write_text(
        "Spring term\n\nPENALTY;student;Why;Name;Platform says;Submitted;Late by;Extension\n"
        "1,5; Moodle-1 ;ill;S1;on time;;;\n;;;;;;;\n"
    )
    collect_again(stored, [person(1, "S1", f"{SENT} - 2 hours late"), person(9, "=S9")])
    lines = table.read_text("utf-8-sig").splitlines()
    assert lines[0] == "Spring term" and lines[2] == '"1,5",Moodle-1 ,ill,S1,2 hours late,,,'
    assert ",moodle-9,,'=S9,on time,,," in lines and settled(stored, "moodle-1") == 17.5


def test_no_entry_in_the_table_is_silently_ignored(stored, capsys):
    settled(stored)
    table = stored.root / "tiny-lateness.csv"
    with open(table, "a") as file:
        file.write(f"{LATE},,,,,,waived,\nmodle-4,,,,,2 days,,\n")
    assert settled(stored) == 16 and "by that student: row 11: modle-4" in said(capsys)
    assert settled(stored, "moodle-4") is None and "Row 11 seems to be theirs" in said(capsys)
    edit_table(stored, LATE, penalty="3")
    assert settled(stored) is None and "Row 4 is for the same student" in said(capsys)
    table.write_text(table.read_text().replace("Extension", "Extention"))
    with pytest.raises(CourseError, match="no column called Extension"):
        settled(stored)


def test_a_worksheet_for_another_assignment_changes_nothing(tiny):
    with pytest.raises(CourseError, match="another assignment"):
        bring_in(tiny, {"S1_1": tiny.notebook()}, [person(7, "S1")])
    assert not (tiny.root / "submitted").exists()


def test_a_percentage_for_a_share_is_refused(stored):
    stored.configure("c.Lateness.per_day = 5")
    with pytest.raises(CourseError, match="per_day"):
        stored.results()


def test_an_override_is_an_extension(stored, capsys):
    dates = [WHEN, WHEN, "Friday, 6 March 2026, 4:05 PM", "Monday, 2 March 2099, 4:05 PM", ""]
    people = [person(n) for n in (1, 2, 3)]
    people += [person(n, status="No submission") for n in (9, 10)]
    send_out(stored, [row | {"Due date": date} for row, date in zip(people, dates)])
    out = said(capsys)
    assert re.findall(r"moodle-(\d+)\)?: in Moodle, until", out) == ["9", "3", "9"]
    assert "--pages-now): moodle-9: " in out and "moodle-10" not in out


def test_a_cap_comes_after_lateness_and_the_student_sees_both(stored, capsys):
    stored.configure(PER_DAY)
    late_table.fill(stored.course, "tiny", {LATE: "", "moodle-1": ""}, {})
    edit_table(stored, LATE, penalty="cap 40%")
    edit_table(stored, "moodle-1", penalty="cap 40")
    assert send_out(stored, [person(3), person(1)]) == ["7.60", ""]
    assert "from 16 to 15.05" in (page := by_number(stored)["3"]) and "from 15.05 to 7.6" in page
    comment = read_rows(stored.root / "out/grades.csv")[0]["Feedback comments"]
    assert "7.6 out of 19, after a late penalty of 0.95, capped at 7.6." in comment
    assert "Did you mean 40%?" in (out := said(capsys)) and "students pay twice" in out
    edit_table(stored, LATE, penalty="")
    assert settled(stored) == 15.05


def test_a_cap_leaves_a_penalty_that_a_person_set_in_the_gradebook(stored):
    settled(stored)
    edit_table(stored, "moodle-6", penalty="cap 5")
    export(stored.course, "tiny", stored.root / "out")
    assert stored.results()["moodle-6"].total == 5
    edit_table(stored, "moodle-6", penalty="")
    assert settled(stored, "moodle-6") == 9.5


def test_a_partly_marked_submission_is_told_that_the_figures_are_so_far(stored):
    stored.configure(PER_DAY)
    run_sql(
        stored,
        "update grade set manual_score = null, needs_manual_grade = 1 where manual_score = 4",
    )
    account = stored.results()[LATE].lateness.account
    assert "So far, the late penalty takes your mark from 12 to 11.05." in account
