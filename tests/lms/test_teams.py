import html
import io
import re
import shutil
import zipfile

import nbformat
import pytest

from courseware import files
from courseware.collect import collect
from courseware.errors import CourseError
from courseware.export import export
from courseware.lms.downloads import parse_entry
from courseware.lms.roster import Roster
from courseware.lms.storing import receipt_of
from courseware.marks import people
from courseware.marks.gradebook import open_gradebook
from courseware.text.spreadsheet import Spreadsheet
from demo.samples import encode
from tests.lms.platform_files import (
    SENT,
    bring_in,
    by_number,
    feedback_zip,
    person,
    read_rows,
    said,
    send_out,
)
from tests.tiny import Tiny, zipped

pytestmark = [pytest.mark.xdist_group("teams"), pytest.mark.slow]
OWLS, RULE = "Group 1: Owls", "Bayes' Rule"
# Each team's number is that of a participant in the other team.
PEOPLE = [
    person(2, "Student One", team=OWLS),
    person(1, "Student O'Two", team=RULE),
    person(3, "Student Three", team=OWLS),
    person(4, "Student Three", team=RULE),
]


def work(tiny, team):
    answer = f"def double(x):\n    return {2 if team == OWLS else 3} * x  # by {team[0]}-team"
    return tiny.notebook(why=None, double=answer)


@pytest.fixture(scope="module")
def marked(built, tmp_path_factory):
    tiny = Tiny(shutil.copytree(built, tmp_path_factory.mktemp("teams") / "course"))
    bring_in(tiny, {"Group 1 Owls_1": work(tiny, OWLS), "Bayes Rule_2": work(tiny, RULE)})
    tiny.mark()
    return tiny.root


@pytest.fixture
def teams(marked, tmp_path):
    return Tiny(shutil.copytree(marked, tmp_path / "teams"))


def owners(tiny):
    pages = by_number(tiny)
    return {n: [t for t in (OWLS, RULE) if f"by {t[0]}-team" in page] for n, page in pages.items()}


def test_no_zip_is_written_or_left_until_the_moodle_is_named(teams, capsys):
    export(teams.course, "tiny", teams.root / "out")
    assert "not named for Moodle's importer" in said(capsys)
    assert list(feedback_zip(teams)) == ["moodle-1_feedback.html", "moodle-2_feedback.html"]
    grades = send_out(teams, PEOPLE)
    assert grades[0] == grades[2] == "12.00" != grades[1] == grades[3] != ""
    assert not teams.handled and not list((teams.root / "out").glob("*.zip"))
    assert "get_participant_mapping" in said(capsys)
    assert not export(teams.course, "tiny", teams.root / "out")  # it is known to be teams by now
    assert not list((teams.root / "out").glob("*.zip"))


def test_each_page_reaches_its_own_team_on_either_moodle(teams, capsys):
    apart = [row | {"Identifier": f"Participant {n}"} for n, row in enumerate(PEOPLE, start=5)]
    send_out(teams, apart, teams="participant")
    assert teams.handled and owners(teams) == {"5": [OWLS], "7": [OWLS], "6": [RULE], "8": [RULE]}
    send_out(teams, apart, teams="group")
    assert teams.handled and owners(teams) == {"1": [OWLS], "2": [RULE]}
    assert OWLS in by_number(teams)["1"] and RULE in html.unescape(by_number(teams)["2"])


def test_a_page_whose_number_is_also_another_teams_is_attached_by_hand(teams, capsys):
    assert all(send_out(teams, PEOPLE, teams="participant"))
    assert owners(teams) == {"3": [OWLS], "4": [RULE]}
    listed = (
        "by hand): Student One (Participant 2): number 2; the page is in feedback/moodle-1/tiny"
    )
    assert listed in said(capsys)
    assert all(send_out(teams, PEOPLE, teams="group")) and not owners(teams)
    assert "by G-team" in (teams.root / "feedback/moodle-1/tiny/tiny.html").read_text()


def test_the_worksheets_spelling_outlasts_a_later_download(teams):
    uploads = {"Group 1 Owls_1": work(teams, OWLS)}
    bring_in(teams, uploads, PEOPLE)
    bring_in(teams, uploads)
    assert teams.results()["moodle-1"].label == f"{OWLS} (moodle-1)"
    with open_gradebook(teams.course) as gradebook:
        member = people.recall(gradebook, "tiny")["member-3"]
    assert (member["address"], member["team"]) == ("3@example.invalid", OWLS)


def test_teams_that_differ_only_in_punctuation_are_refused_by_name(teams, capsys):
    grades = send_out(teams, [*PEOPLE, person(5, "Student Five", team="Bayes Rule")], teams="group")
    assert grades == ["12.00", "", "12.00", "", ""]
    assert not teams.handled and "'Bayes Rule' and \"Bayes' Rule\"" in said(capsys)


def test_teams_match_however_the_download_spoils_their_names():
    names = {"Tom & Jerry": "Tom amp; Jerry", "A* Search": "A_ Search", "Why?": "Why_"}
    names |= {"R&D": "RD", "p < 0.05": "p lt; 0.05", "Q &amp; A": "Q amp; A"}
    uploads = [
        parse_entry(f"{n}_{k}_assignsubmission_file/a") for k, n in enumerate(names.values())
    ]
    rows = [person(90 + key, "A", team=team) for key, team in enumerate(names)]
    sheet = Spreadsheet("", list(rows[0]), dict(enumerate(list(row.values()) for row in rows)))
    roster = Roster(sheet, {upload.student: receipt_of([(None, upload)]) for upload in uploads})
    assert list(roster.students.values()) == [f"moodle-{key}" for key in range(6)]


def test_a_student_in_no_team_is_told_of_a_folder_that_works(teams, capsys):
    rows, notebook = [*PEOPLE, person(5, "Alone", team="Default group")], work(teams, OWLS)
    assert not bring_in(teams, {"Group 1 Owls_1": notebook, "Default group": notebook}, rows)
    path = re.search(r"Save the notebook as (.*?\.ipynb)", said(capsys))[1]
    assert send_out(teams, rows)[4] == "" and path.removesuffix("tiny.ipynb") in said(capsys)
    files.write(teams.root / path, encode(notebook))
    teams.mark()
    assert send_out(teams, rows, teams="participant")[4] == "12.00" and owners(teams)["5"] == [OWLS]


def test_teams_are_never_matched_by_number_once_they_are_known(teams):
    send_out(teams, PEOPLE)
    with pytest.raises(CourseError, match="has no Group column"):
        send_out(teams, [person(1, "Student O'Two")])


def test_a_team_is_as_late_as_its_least_late_member(teams):
    rows = [person(2, "A", f"{SENT} - 3 days late", OWLS), person(3, "B", team=OWLS)]
    rows += [person(1, "C", f"{SENT} - 2 days late", RULE)]
    bring_in(teams, {"Group 1 Owls_1": work(teams, OWLS)}, rows)
    assert [r.lateness.delay.days for r in teams.results().values()] == [0, 2]


def test_an_older_download_has_a_copy_for_each_member(tiny):
    uploads = {"Group 1 Owls-Student One_2": OWLS, "Bayes Rule-Student OTwo_1": RULE}
    bring_in(tiny, {who: work(tiny, team) for who, team in uploads.items()}, PEOPLE[:2])
    tiny.mark()
    assert send_out(tiny, PEOPLE[:2], teams="participant")[0] == "12.00"
    assert tiny.handled and owners(tiny) == {"2": [OWLS], "1": [RULE]}
    with pytest.raises(CourseError, match="Use `--teams participant`"):
        send_out(tiny, PEOPLE[:2], teams="group")


@pytest.mark.parametrize(
    ("entry", "users", "expected"),
    [
        ("group_3_90210_5550123_w.ipynb", [], ("90210", "w.ipynb")),
        ("group_3_LATE_90210_5550123_w.ipynb", [], ("90210", "w.ipynb")),
        ("group_3_90210_text.html", [], ("90210", None)),
        ("owls_12_90210_5550123_1_w.ipynb", [], ("90210", "1_w.ipynb")),
        ("lima_90210_5550123_20260302_w.ipynb", [], ("90210", "20260302_w.ipynb")),
        ("lima_21_99_9_w.ipynb", [], ("21", "9_w.ipynb")),
        ("owls_3_21_99_w.ipynb", [], None),
        ("owls_3_21_99_w.ipynb", ["21"], ("21", "w.ipynb")),
        ("owls_3_21_99_w.ipynb", ["3"], ("3", "99_w.ipynb")),
    ],
)
def test_a_canvas_groups_name_may_end_in_a_number(entry, users, expected):
    upload = parse_entry(entry, users)
    assert (upload and (upload.key, upload.path)) == expected


def test_canvas_groups_get_marks_and_feedback_that_opens(tiny, capsys):
    right = encode(work(tiny, OWLS))
    entries = {"group_3_21_98_notes.pdf": "%PDF", "group_3_21_99_tiny.ipynb": right}
    entries["group_4_23_97_work.zip"] = zipped(io.BytesIO(), {"tiny.ipynb": right}).getvalue()
    collect(tiny.course, "tiny", zipped(tiny.root / "download.zip", entries))
    tiny.mark()

    def run(last):
        rows = [f"Student {n},{n},A,,{group}" for n, group in {21: 3, 22: 3, 23: 4, 3: 5}.items()]
        lines = [f"Student,ID,Section,Tiny (5),{last}", "Points Possible,,,19,", *rows]
        (tiny.root / "grades.csv").write_text("\n".join(lines))
        export(tiny.course, "tiny", tiny.root / "out", tiny.root / "grades.csv")
        return [(row["ID"], row["Tiny (5)"]) for row in read_rows(tiny.root / "out/grades.csv")[1:]]

    assert run("Essay (6)") == [("21", "12.00"), ("23", "12.00")]
    text = said(capsys)
    assert "export again: Student 22 (22)" in text and "no submission" not in text
    assert run("Group") == [("21", "12.00"), ("22", "12.00"), ("23", "12.00")]
    assert "With no submission: Student 3 (3)" in said(capsys)
    sent = feedback_zip(tiny)
    nbformat.validate(nbformat.reads(sent.pop("group_3_21_99_feedback.ipynb").decode(), 4))
    with zipfile.ZipFile(io.BytesIO(sent.pop("group_4_23_97_feedback.zip"))) as inner:
        assert b"by G-team" in inner.read("feedback.html") and not sent
