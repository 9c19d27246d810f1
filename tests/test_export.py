import csv
import io
import json
import re
import shutil
import zipfile

import pytest

from courseware.collect import collect
from courseware.errors import CourseError
from courseware.export import export
from courseware.marks.gradebook import open_gradebook
from tests.lms.platform_files import edit_table
from tests.tiny import Tiny, zipped

pytestmark = [pytest.mark.xdist_group("export"), pytest.mark.slow]
MOODLE = """\
Identifier,Full name,Status,Grade,Maximum Grade,Grade can be changed,Last modified (grade),\
Feedback comments
Participant 1,Ana,Submitted for grading - 2 hours late,,50.00,Yes,-,- Well argued
Participant 2,=cmd|x,Submitted for grading,,50.00,Yes,-,
Participant 3,Awaiting,Submitted for grading,,50.00,Yes,-,Kept
Participant 4,Unreadable,Submitted for grading,,50.00,Yes,-,
Participant 5,Draft,Draft (not submitted),,50.00,Yes,-,
Participant 6,Absent,No submission,,50.00,Yes,-,
"""
CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Essay (5),Tiny (31337),Final Score
    Points Possible,,,,,10,38.00,(read only)
"Lima, Ana",21,s1,ana,A,7,,70
"Absent, Bo",22,s2,bo,A,8,3,80
"""


@pytest.fixture(scope="module")
def marked(built, tmp_path_factory):
    tiny = Tiny(shutil.copytree(built, tmp_path_factory.mktemp("marked") / "course"))
    right, unwritten = tiny.notebook(), tiny.notebook(why=None)
    uploads = {"Ana_1": right, "=cmd|x_2": unwritten, "Awaiting_3": right, "Unreadable_4": "?"}
    entries = {f"{who}_assignsubmission_file/a.ipynb": data for who, data in uploads.items()}
    entries |= {
        "Draft_5_assignsubmission_file/a.ipynb": unwritten,
        "ana_LATE_21_99_a.ipynb": unwritten,
    }
    collect(tiny.course, "tiny", zipped(tiny.root / "download.zip", entries))
    tiny.mark()
    tiny.enter("moodle-1", why=4, comment="Nearly.")
    return tiny.root


@pytest.fixture
def tiny(marked, tmp_path):
    return Tiny(shutil.copytree(marked, tmp_path / "course"))


def run(tiny, text=None, **options):
    worksheet = text and tiny.root / "grades.csv"
    if text:
        worksheet.write_bytes(text if isinstance(text, bytes) else text.encode())
    export(tiny.course, "tiny", tiny.root / "out", worksheet, **options)
    (path,) = (tiny.root / "out").glob("*.csv")
    return list(csv.reader(io.StringIO(path.read_text("utf-8-sig"))))


def pages(tiny):
    with zipfile.ZipFile(tiny.root / "out/tiny-feedback.zip") as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def test_moodle(tiny, capsys):
    rows, given = run(tiny, MOODLE), list(csv.reader(io.StringIO(MOODLE)))
    assert [row[3] for row in rows[1:]] == ["42.11", "31.58"]  # 16 and 12 of 19
    assert rows[1][7] == "- Well argued<br>Mark for tiny: 16 out of 19. See the feedback file."
    assert rows[2][1] == "'=cmd|x" and rows[0] == given[0]
    assert list(pages(tiny)) == [
        "Ana_1_assignsubmission_file_feedback.html",
        "=cmd|x_2_assignsubmission_file_feedback.html",
    ]
    said = " ".join(capsys.readouterr().out.split())
    for listed in [
        "review tiny`): Awaiting (Participant 3): why",
        "review tiny`): Unreadable (Participant 4)",
        "should count): Draft (Participant 5)",
        "no submission: Absent (Participant 6)",
        "folder's name): ana (canvas-21)",
    ]:
        assert listed in said


def test_exporting_again_refreshes_the_mark_comment_and_page(tiny):
    run(tiny, MOODLE)
    tiny.enter("moodle-1", why=5, comment="On reflection, right.")
    row = run(tiny, (tiny.root / "out/grades.csv").read_bytes())[1]
    assert row[7] == "- Well argued<br>Mark for tiny: 17 out of 19. See the feedback file."
    assert row[3] == "44.74" and "On reflection" in next(iter(pages(tiny).values()))


def test_a_submission_changed_since_marking_gets_no_row(tiny):
    tiny.submit(tiny.notebook(double=None), "moodle-1")
    assert [row[0] for row in run(tiny, MOODLE)[1:]] == ["Participant 2"]


def test_a_locked_grade_is_left_alone(tiny):
    rows = run(tiny, MOODLE.replace(",,50.00,Yes", ",7,50.00,No", 1))
    assert [row[0] for row in rows[1:]] == ["Participant 2"]


def test_late_penalties_follow_the_gradebook(tiny):
    with open_gradebook(tiny.course) as gradebook:
        gradebook.book.update_or_create_assignment("tiny", duedate="2026-01-01 12:00:00 UTC")
        gradebook.book.find_submission_notebook(
            "tiny", "tiny", "moodle-2"
        ).late_submission_penalty = 2.5
        gradebook.commit()
    for student in ("moodle-1", "moodle-2"):
        tiny.submit(b"2026-01-02 12:00:00 UTC", student, "timestamp.txt")
    tiny.configure("c.LateSubmissionPlugin.penalty_method = 'zero'")
    rows = run(tiny, MOODLE)
    assert (rows[1][3], rows[2][3]) == ("0.00", "25.00") and "penalty of 2.5" in rows[2][7]
    with open_gradebook(tiny.course) as gradebook:
        gradebook.book.grant_extension("tiny", "moodle-1", days=2)
    assert run(tiny, MOODLE, not_uploaded=True)[1][3] == "42.11"


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace(",", ";").replace("50.00", "50,00"),
        lambda text: "\ufeffMarks,,\r\n\r\n" + text.replace("\n", ",,\r\n,,\r\n"),
        lambda text: text.upper().replace(",", "\t"),
        lambda text: text.replace(",", ", "),
        lambda text: text.replace("50.00", "50.000"),
        lambda text: "," + text.strip().replace("\n", "\n7,"),
        lambda text: text.replace("Participant ", "Participante"),
    ],
)
def test_a_resaved_worksheet_gives_the_same_marks(tiny, resave):
    rows = run(tiny, resave(MOODLE))
    assert [row[3] for row in rows] == ["Grade", "42.11", "31.58"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (MOODLE.encode("utf-16"), "Save it as 'CSV UTF-8'"),
        (MOODLE.replace("Identifier", "Kennung"), "language set to English"),
        (MOODLE.replace("50.00", '"1,000"'), "row 2: the maximum mark is '1,000'"),
        (MOODLE.replace("Maximum Grade", "Scale"), "on a scale"),
        (MOODLE.replace("Last modified (grade)", "When"), "no column called Last modified"),
        (MOODLE.replace("Participant 2", "Participant 1"), "row 3 repeats"),
        (MOODLE.replace("Participant ", "Participant 9"), "another assignment"),
        (MOODLE.replace("Ana", "Lima, Ana"), "row 2 has more cells"),
        (CANVAS.replace("Student,ID", "ID,Student"), "reads them by position"),
        (CANVAS.replace("Section,Essay (5)", "Essay (5),Section"), "reads them by position"),
        (CANVAS.replace("Tiny", "CW"), "0 columns called tiny. Choose one with --column"),
    ],
)
def test_an_unusable_worksheet_is_refused_with_its_cause(tiny, text, cause):
    with pytest.raises(CourseError, match=cause):
        run(tiny, text)
    assert not (tiny.root / "out").exists()


def test_teams_are_matched_by_name_and_never_by_number(tiny):
    text = "Identifier,Status,Group,Grade,Maximum grade,Last modified (grade)\n"
    for number, team in [(2, "Ana"), (30, "Ana"), (1, "Nobody")]:
        text += f"Participant {number},Submitted for grading,{team},,19,-\n"
    assert [row[3] for row in run(tiny, text)[1:]] == ["16.00", "16.00"]


def test_canvas(tiny, capsys):
    assert run(tiny, CANVAS) == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Tiny (31337)"],
        ["Points Possible", "", "", "", "", "38"],
        ["Lima, Ana", "21", "s1", "ana", "A", "24.00"],
    ]
    assert list(pages(tiny)) == ["ana_LATE_21_99_feedback.ipynb"]
    assert run(tiny, CANVAS, column="essay", overwrite=True)[2][5] == "6.32"


def test_a_grade_changed_in_canvas_is_left_alone_unless_overwritten(tiny, capsys):
    ours, theirs = (CANVAS.replace("A,7,,", f"A,7,{grade},") for grade in ("24.00", "30.00"))
    run(tiny, CANVAS)
    tiny.enter("canvas-21", why=1)
    assert run(tiny, ours)[2][5] == "26.00"
    assert len(run(tiny, theirs)) == 2 and not (tiny.root / "out/tiny-feedback.zip").exists()
    assert "(21): 30.00 there, 26.00 here" in capsys.readouterr().out
    assert run(tiny, theirs, overwrite=True)[2][5] == "26.00"


def test_work_that_canvas_calls_late_is_held_until_it_is_said_how_late(tiny, capsys):
    tiny.configure("c.Lateness.per_day = 0.5")
    assert len(run(tiny, CANVAS)) == 2 and "Fill in Late by" in capsys.readouterr().out
    edit_table(tiny, "canvas-21", late_by="1 hour")
    assert run(tiny, CANVAS)[2][5] == "5.00"


@pytest.mark.parametrize(
    "leading",
    [
        "Student,ID,Section",
        "Student,ID,SIS Login ID,Section",
        "Student,ID,SIS User ID,SIS Login ID,Integration ID,Root Account,Section",
        "LastName,FirstName,ID,SIS User ID,SIS Login ID,Root Account,Section",
    ],
)
def test_other_layouts_of_canvas_keep_their_leading_columns(tiny, leading):
    headings = [*leading.split(","), "Tiny (31337)"]
    maxima = ["Points Possible", *[""] * (len(headings) - 2), "38"]
    student = ["21" if heading == "ID" else heading.lower() for heading in headings[:-1]]
    text = "\n".join(",".join(row) for row in [headings, maxima, student])
    assert run(tiny, text) == [headings, maxima, [*student, "24.00"]]
    assert (tiny.root / "out/grades.csv").read_bytes().startswith(leading.encode())


def test_a_plain_table(tiny):
    rows = {row[0]: row[1:] for row in run(tiny)}
    assert rows["Student"][1:6] == ["double", "double_sum", "grand_total", "picture", "why"]
    assert rows["moodle-1"] == ["Ana", "3", "4", "5", "0", "4", "0", "16.00", "fully marked"]
    assert rows["moodle-2"][0] == "'=cmd|x" and rows["moodle-4"][1:8] == [""] * 7


def test_no_formula_is_written_back_live(tiny):
    link = '=HYPERLINK(""#A1"")'
    text = MOODLE.replace("- Well argued", f'"{link}"').replace("Yes,-,\n", "Yes,-,-2+SUM(A1)\n")
    rows = run(tiny, text.replace("Full name", "@Name"))
    assert not [cell for row in rows for cell in row if re.match(r"[=@+]|-.", cell)]
    assert rows[1][7].startswith('<span></span>=HYPERLINK("#A1")<br>Mark for tiny')
    assert [row[0] for row in rows] == [line.split(",")[0] for line in MOODLE.splitlines()[:3]]
    assert rows[1][6] == "-" and run(tiny, (tiny.root / "out/grades.csv").read_bytes()) == rows


def test_a_half_goes_up_and_the_parts_add_up(tiny):
    tiny.enter("moodle-1", why=0.125, picture=0.125)
    tiny.enter("moodle-2", why=0.125)
    rows = {row[0]: row[2:9] for row in run(tiny)}
    assert rows["moodle-1"] == ["3", "4", "5", "0.13", "0.12", "0", "12.25"]
    assert rows["moodle-2"] == ["3", "4", "5", "0", "0.13", "0", "12.13"]


@pytest.mark.parametrize("damage", [b'{"platform": "moo', b"[]", b"\xff", b"null name", None])
def test_a_damaged_receipt_holds_up_that_student_alone(tiny, damage, capsys):
    for student in ("moodle-2", "moodle-5"):
        receipt = tiny.root / "submitted" / student / "tiny/receipt.json"
        mistyped = json.dumps(json.loads(receipt.read_bytes()) | {"name": None}).encode()
        receipt.unlink()
        if damage:
            receipt.write_bytes(mistyped if damage == b"null name" else damage)
    assert [row[3] for row in run(tiny, MOODLE)[1:]] == ["42.11"]
    assert "moodle-5/tiny/receipt.json is damaged or missing" in capsys.readouterr().out
    collect(tiny.course, "tiny", tiny.root / "download.zip")
    assert [row[3] for row in run(tiny, MOODLE)[1:]] == ["42.11", "31.58"]
