import json
import re
import shutil

import pytest

from courseware.archive import archive
from courseware.collect import collect
from courseware.course import Course
from courseware.errors import CourseError
from courseware.export import export
from courseware.forget import forget
from courseware.keeping.erasure import Erasure
from courseware.marks import people
from courseware.marks.gradebook import RECORDS, open_gradebook
from courseware.marks.results import cohort
from courseware.report import report
from courseware.submissions.submission import Receipt
from courseware.text import spreadsheet
from tests.keeping.conftest import ADDRESSES, FIRST, SECOND, contents, hand_in
from tests.keeping.test_archive import Stopped, stop_at
from tests.lms.platform_files import person, said, write_rows

pytestmark = pytest.mark.slow
TRACES = [b"Forget", b"quill@", b"OWN ", b"moodle-83", b"_83_"]


def traces(root, words=TRACES):
    return {(n, w) for n, data in contents(root).items() for w in words if w in n.encode() + data}


def standing(root):
    course = Course(root)
    return {
        (name, result.submission.student): (result.state, result.scores, result.total)
        for name in course.names
        for result in cohort(course, course.coursework(name))
    }


def hold(tiny, name, key, called, rows=None, team=False):
    """An unmarked submission, and perhaps a worksheet that was seen."""
    folder = tiny.root / "submitted" / f"moodle-{key}" / name
    folder.mkdir(parents=True)
    receipt = Receipt("moodle", str(key), called, "", False, "", team=team)
    (folder / "receipt.json").write_bytes(receipt.encode())
    if rows:
        sheet = spreadsheet.read(write_rows(tiny.root.parent / "w.csv", rows), [["Status"]], "")
        with open_gradebook(tiny.course) as gradebook:
            people.remember(gradebook, name, sheet)
    return folder


def test_no_byte_remains_in_any_year_and_no_other_mark_changes(tiny, capsys):
    (tiny.root / "autograded/moodle-71/tiny/fault.log").write_text("OWN LOG")
    keys = [tiny.results()["moodle-71"].key.encode()]
    archive(tiny.course, "2026")
    notebooks = {(FIRST, 95): tiny.notebook(why="OWN WORK"), (SECOND, 96): tiny.notebook(why=None)}
    hand_in(tiny, "tiny", notebooks)
    pairs = "Student,Other,Score,Exercises\nmoodle-96,archive/2026/submitted/moodle-83/other,9,a\n"
    (tiny.root / "reports/tiny-similar.csv").write_text(f"{pairs}moodle-96,solutions,3,a\n")
    (tiny.root / "reports/tiny-similar.html").write_text("Student A: OWN WORK")
    with open_gradebook(tiny.course) as gradebook:  # leaves free pages
        gradebook.put("scratch", {"text": "OWN WORK " * 9000})
        gradebook.commit()
        gradebook.db.execute(RECORDS.delete().where(RECORDS.c.key == "scratch"))
        gradebook.commit()
    roots, before = [tiny.root, tiny.root / "archive/2026"], contents(tiny.root)
    marks = list(map(standing, roots))

    capsys.readouterr()
    assert forget(tiny.course, "moodle-95") and contents(tiny.root) == before
    listed = said(capsys)
    assert "archive/2026/submitted/moodle-83/ (" in listed and "upload/tiny-feedback.zip" in listed
    assert re.search("their pages as S\\w+ in a pack", listed)
    assert forget(tiny.course, "quïll o'forget", yes=True)
    assert not traces(tiny.root, [*TRACES, *keys, b"moodle-95"])
    assert "still stands" not in said(capsys)
    del marks[0]["tiny", "moodle-95"], marks[1]["tiny", "moodle-71"], marks[1]["other", "moodle-83"]
    assert list(map(standing, roots)) == marks and ("other", "moodle-71") in marks[1]
    assert "solutions" in (tiny.root / "reports/tiny-similar.csv").read_text()
    assert report(Course(roots[1]), "tiny", tiny.root.parent / "second pack")


def test_a_match_is_never_a_guess(tiny, capsys):
    unsure = hold(tiny, "third", 5, FIRST)
    namesake = hold(tiny, "fourth", 6, FIRST, [person(6, FIRST)])
    blind = hold(tiny, "fifth", 71, "Participant")  # which must not join the two with that id
    tiny.submit(b"", "quill-oforget")
    for asked, message in [
        ("moodle-71", "(?s)more than one person.*other/moodle-71, Stays.*tiny/moodle-71, Q"),
        (FIRST, "more than one person"),
        ("Forget", "Nothing is held.*\n  Perhaps"),
        ("../..", "Nothing is held"),
    ]:
        with pytest.raises(CourseError, match=message):
            forget(tiny.course, asked, yes=True)
    assert not forget(tiny.course, ADDRESSES[FIRST].upper(), yes=True)
    text = said(capsys)
    assert "forget third/moodle-5" in text and "moodle-6" not in text and "too: fifth" in text
    assert "forget tiny/quill-oforget" in text
    assert unsure.exists() and not traces(tiny.root, TRACES[1:])
    forget(tiny.course, "third/moodle-5", yes=True)
    assert not unsure.exists() and namesake.exists() and blind.exists()


def test_a_teams_work_stays_and_is_named(tiny, capsys):
    members = [person(k, who, team="Owls") for k, who in enumerate([FIRST, SECOND], start=83)]
    members[0]["Email address"] = ADDRESSES[FIRST]
    team = hold(tiny, "third", 83, "Owls", members, team=True)
    (team / "work.ipynb").write_text(json.dumps(f"By {FIRST}"))
    assert forget(tiny.course, "moodle-83", yes=True)
    text = said(capsys)
    assert "shared work: third/moodle-83" in text and "people: submitted/moodle-83/third/w" in text
    assert traces(tiny.root, TRACES[:3]) == {("submitted/moodle-83/third/work.ipynb", b"Forget")}


def test_a_members_own_copy_goes_but_a_team_called_after_them_stays(tiny):
    def member(team):
        return [person(5, FIRST, team=team) | {"Email address": ADDRESSES[FIRST]}]

    own = hold(tiny, "third", 5, f"Owls-{FIRST}", member("Owls"), team=True)
    shared = hold(tiny, "fourth", 5, f"{FIRST} and co", member(f"{FIRST} and co"), team=True)
    forget(tiny.course, ADDRESSES[FIRST], yes=True)
    assert not own.exists() and shared.exists()


def test_marks_whose_folder_has_been_deleted_are_erased(tiny):
    shutil.rmtree(tiny.root / "submitted/moodle-71/tiny")
    assert forget(tiny.course, "moodle-83", yes=True) and not traces(tiny.root)


def test_an_inexact_name_is_only_a_suggestion(tiny):
    before = contents(tiny.root)
    for asked in ("O'Forget Quïll", "Quill O'Forget"):
        with pytest.raises(CourseError, match="Nothing is held.*\n  Perhaps .*Quïll O'Forget"):
            forget(tiny.course, asked, yes=True)
    assert contents(tiny.root) == before


@pytest.mark.parametrize("number", ["2.40012E+11", "240012000000", "n/a"])
def test_a_number_that_rows_share_identifies_nobody_and_replaces_nothing(tiny, number):
    def rows(numbers):
        listed = [person(key, name) | {"ID number": numbers[key]} for key, name in names.items()]
        return [row | {"Email address": ""} for row in listed]

    names = {1: "Ana Lima", 2: "Ana Lima Costa", 3: "Cy Dee"}
    hers = hold(tiny, "third", 1, names[1], rows({1: number, 2: number, 3: number}))
    others = [hold(tiny, "third", key, names[key]) for key in (2, 3)]
    forget(tiny.course, names[1], yes=True)
    assert not hers.exists() and all(folder.exists() for folder in others)

    hold(tiny, "fourth", 2, names[2], rows({1: "71", 2: "72", 3: "73"}))
    his = hold(tiny, "fourth", 3, names[3], rows({1: number, 2: number, 3: number}))
    forget(tiny.course, "73", yes=True)
    assert not his.exists() and (tiny.root / "submitted/moodle-2/fourth").exists()


def test_stopped_between_an_archive_and_this_year_it_finds_the_student_again(tiny, monkeypatch):
    archive(tiny.course, "2026")
    hand_in(tiny, "tiny", {(FIRST, 95): b"OWN WORK", (SECOND, 96): b""})
    for stage in [("carry_out", 2), ("_delete_rows", 2)]:
        with monkeypatch.context() as patch, pytest.raises(Stopped):
            stop_at(patch, Erasure, *stage)
            forget(tiny.course, "archive/2026/other/moodle-83", yes=True)
    with pytest.raises(CourseError, match="First finish the `courseware forget`"):
        archive(tiny.course, "2027")
    assert forget(tiny.course, "archive/2026/other/moodle-83", yes=True)
    assert not traces(tiny.root, [*TRACES, b"moodle-95"])


def test_an_old_worksheet_or_download_does_not_bring_them_back(tiny, capsys):
    forget(tiny.course, ADDRESSES[FIRST], yes=True)
    above = tiny.root.parent
    assert export(tiny.course, "tiny", above / "again", above / "tiny.csv")
    assert collect(tiny.course, "other", above / "download.zip", above / "other.csv")
    assert "1 left out, as you erased them" in said(capsys) and not traces(tiny.root)


@pytest.mark.parametrize("command", [lambda c: forget(c, FIRST, True), lambda c: archive(c, "x")])
def test_a_lateness_table_in_another_form_is_not_missed(tiny, command):
    (tiny.root / "other-lateness.csv").rename(tiny.root / "other-lateness.xlsx")
    with pytest.raises(CourseError, match="other-lateness.xlsx cannot be read. Save it as 'CSV"):
        command(tiny.course)
    assert (tiny.root / "submitted/moodle-83").exists()
