"""Feedback, the report and `explain`, for one small class that is marked once."""

import copy
import html
import json
import re
import shutil
from dataclasses import replace

import nbformat
import pytest

from courseware.build import build
from courseware.collect import collect
from courseware.course import Course
from courseware.errors import CourseError
from courseware.explain import explain
from courseware.feedback import feedback
from courseware.lms.feedback_files import write_page
from courseware.mark import mark
from courseware.marks import entering, rubric, sheet
from courseware.marks.gradebook import open_gradebook
from courseware.marks.lateness import Standing
from courseware.pages.feedback_page import as_notebook
from courseware.report import report
from tests.course import ordinary
from tests.pages.test_pages import PIXEL
from tests.tiny import Tiny, insert, source_cells, write_source, zipped

pytestmark = pytest.mark.slow
ABS, SLIP, BLANK, LATER = "moodle-1", "moodle-2", "moodle-3", "moodle-4"
ITEMS = "- **3:** Says that it is $x+x$ (accept a sum)\n- **2:** Gives an example\n\nBe kind."


@pytest.fixture(scope="module")
def marked(built, tmp_path_factory):
    tiny = Tiny(shutil.copytree(built, tmp_path_factory.mktemp("class") / "course"))
    cells = {cell["id"]: cell for cell in source_cells()}
    cells["scheme_why"]["source"] = cells["scheme_why"]["source"].replace("Secret scheme", ITEMS)
    cells["ask-why"]["source"] += "\n\n![](attachment:f.png)"
    cells["ask-why"]["attachments"] = {"f.png": {"image/png": PIXEL}}
    write_source(tiny.root, list(cells.values()))
    tiny.configure("c.Examiner.slip_share = 0.5")
    build(tiny.course, ["tiny"])
    positive = "def double(x):\n    return np.where(x < 0, 7, 2 * x)"
    notebooks = {
        "Zoë Abbot_1": tiny.notebook(double=positive, why="As $a<b$, it costs `$5`."),
        "Sam Slip_2": tiny.notebook(double="def double(x):\n    return 2 + x"),
        "Sam Blank_3": tiny.notebook(double_sum=None, grand_total=None, why=None),
        "Lee Later_4": insert(
            tiny.notebook(double="def double(x):\n    return 0"),
            "double",
            "def double(x):\n    return x + x",
        ),
    }
    entries = {f"{who}_assignsubmission_file/tiny.ipynb": n for who, n in notebooks.items()}
    collect(tiny.course, "tiny", zipped(tiny.root / "download.zip", entries))
    tiny.mark()
    return tiny.root


@pytest.fixture
def tiny(marked, tmp_path):
    return Tiny(shutil.copytree(marked, tmp_path / "course"))


def words(page):
    page = re.sub(r"(?s)<head>.*</head>", "", page)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", page)).split())


def parts(result):
    """The opening, under "", and each exercise by its id."""
    opening, *rest = re.split(r'<h2 id="([^"]+)">', write_page(result).read_text("utf-8"))
    return {"": opening, **dict(zip(rest[::2], rest[1::2]))}


def report_of(tiny):
    report(tiny.course, "tiny")
    return words((tiny.root / "reports/tiny.html").read_text("utf-8"))


def tick_the_first_item(tiny, student, **entry):
    why, submission = tiny.coursework.exercises[-1], tiny.results()[student].submission
    with open_gradebook(tiny.course) as gradebook:
        items = rubric.stored(gradebook, submission.coursework)["why"]
        with sheet.editing(submission, gradebook) as edited:
            entering.enter(edited, why, items, "Marker A", gradebook, [items[0].id], **entry)
        gradebook.commit()


def test_feedback_opens_with_the_greatest_loss_and_folds_full_marks(tiny):
    page = parts(tiny.results()[BLANK])
    opening = words(page[""])
    assert re.findall(r"Exercise (\d)", opening.partition("What to do next")[0]) == list("3524")
    assert "No answer was found. 5 of 5" in opening and "Try what was left blank" in opening
    assert list(page) == ["", *(exercise.id for exercise in tiny.coursework.exercises)]
    assert [name for name in page if "<summary>Full marks" in page[name]] == ["double"]
    assert PIXEL in page["why"]


def test_feedback_shows_the_failing_call_and_the_slip_but_nothing_private(tiny):
    result = tiny.results()[SLIP]
    outcome = result.record["exercises"]["double"]
    outcome["referral"] = outcome["attempts"][0]["how"] = "PRIVATE"
    outcome["verdicts"]["test_double"]["detail"] = "PRIVATE"
    outcome["notes"] = ["`double` was <slow>."]
    page = parts(result)
    text = words(page["double"])
    assert "Called: double(" in text and "earned you 1.5 marks" in text and "◐ Values 1 / 2" in text
    assert re.search(r"You wrote ?return 2 \+ x Mended ?return 2 \* x", text)
    assert "<code>double</code> was &lt;slow&gt;." in page["double"]
    assert not re.search("PRIVATE|test_double|model_only", "".join(page.values()))


def test_one_call_that_fails_two_criteria_is_shown_once(tiny):
    result = tiny.results()[SLIP]
    verdicts = result.record["exercises"]["double"]["verdicts"]
    verdicts["test_double-negative"] = verdicts["test_double"]
    text = words(parts(result)["double"])
    assert text.count("Called:") == text.count("The call above") == 1


def test_the_code_that_was_marked_is_shown_though_in_a_later_cell(tiny):
    text = words(parts(tiny.results()[LATER])["double"])
    assert re.search(r"Full marks.*The code that was marked def double\(x\): return x \+ x", text)


def test_an_override_is_never_beside_a_verdict_that_contradicts_it(tiny):
    tiny.enter(SLIP, **{"test_double": 2, "test_double-negative": 1, "test_double_sum": 0})
    tiny.enter(BLANK, test_double_sum=4)
    page = parts(tiny.results()[SLIP])
    assert not re.search("✗|◐|Called:|slip", words(page["double"]))
    assert "✓ Values (set by the marker) 2 / 2" in words(page["double"])
    assert "✗ Values (set by the marker) 0 / 4" in words(page["double_sum"])
    assert not re.search("✗|not answered", words(parts(tiny.results()[BLANK])["double_sum"]))


def test_items_and_comments_are_shown_without_the_guidance(tiny):
    tick_the_first_item(tiny, ABS, adjustment=0.5, comment="See w_1*x_1 + w_2*x_2.\nGood.")
    page = parts(replace(tiny.results()[ABS], lateness=Standing(0, "It was 2 days late.")))
    text = words(page["why"])
    assert "✓ Says that it is x+x 3 / 3 ✗ Gives an example 0 / 2" in text and "+0.5" in text
    assert "w_1*x_1 + w_2*x_2.<br>Good." in page["why"] and not re.search("accept|Be kind", text)
    assert "2 days late" in page[""] and "1 of the mark scheme's 2" in words(page[""])


def test_a_record_of_release_1_is_enough(tiny):
    result = tiny.results()[SLIP]
    record = copy.deepcopy(result.record)
    for outcome in record["exercises"].values():
        for key in set(outcome) - {"answer", "blank", "followed", "scores", "verdicts"}:
            del outcome[key]
    assert "Called: double(" in words(parts(replace(result, record=record))["double"])


def test_a_page_that_is_out_of_date_is_removed(tiny, capsys):
    assert feedback(tiny.course, "tiny")
    (tiny.root / "submitted" / ABS / "tiny" / "upload" / "more.txt").write_text("new")
    assert not feedback(tiny.course, "tiny")
    assert "removed:\n  Zoë Abbot" in capsys.readouterr().out
    kept = sorted(path.parts[-3] for path in tiny.root.glob("feedback/*/tiny/*.html"))
    assert kept == [SLIP, BLANK, LATER]


def test_feedback_as_a_notebook_has_latex_for_jupyter_to_typeset(tiny):
    notebook = json.loads(as_notebook(tiny.results()[ABS]))
    nbformat.validate(notebook)
    assert [cell["cell_type"] for cell in notebook["cells"]] == ["markdown"] * 6
    last = notebook["cells"][-1]["source"]
    assert "<math" not in last and "As $a<b$, it costs $5." in words(last)


def test_the_report_ranks_by_marks_lost_and_waits_for_a_person(tiny):
    text = report_of(tiny)
    topics = text.partition("What to teach again")[2].partition("Success by")[0]
    assert re.findall(r"Exercise (\d)", topics) == list("43521")
    assert "1.25 of 5 marks lost on average so far. 1 of 4 lost some, and 3 are not" in topics
    assert "1Left it blank" in topics and "1One slip: " in topics
    assert "why? marked by a person not marked yet" in text


def test_the_report_follows_overrides_and_counts_missed_items(tiny):
    tiny.enter(SLIP, **{"test_double": 2, "test_double-negative": 1})
    for student in (ABS, LATER):
        tick_the_first_item(tiny, student)
    before = (tiny.root / "gradebook.db").read_bytes()
    text = report_of(tiny)
    assert "One slip" not in text and "2Missed: Gives an example" in text
    assert "0.25 of 3 marks lost on average. 1 of 4" in text and "(1 not marked yet) 40%" in text
    feedback(tiny.course, "tiny")
    assert (tiny.root / "gradebook.db").read_bytes() == before


def test_the_report_exposes_a_test_that_everybody_fails(tiny, capsys):
    with open_gradebook(tiny.course) as gradebook:  # as if the test were wrong for all
        for result in tiny.results().values():
            verdicts = result.record["exercises"]["double"]["verdicts"]
            verdicts["test_double-negative"]["passed"] = False
            gradebook.put(f"marked/{gradebook.notebook(result.submission).id}", result.record)
        gradebook.commit()
    report(tiny.course, "tiny")
    doubts = capsys.readouterr().out.partition("may be faulty:\n")[2].splitlines()[:-1]
    assert doubts == ["  double (negative): All 4 who attempted it failed."]


def test_explain_gives_the_code_attempts_edit_and_changes(tiny, capsys):
    tick_the_first_item(tiny, SLIP, comment="Thin.")
    tiny.enter(SLIP, **{"test_double-negative": 1})
    explain(tiny.course, "tiny", "slip sam")
    text = capsys.readouterr().out
    for part in [
        "    def double(x):\n        return 2 + x\n",
        "Called:   double(",
        "-     return 2 + x\n    +     return 2 * x",
        "1 / 1, set by a person; the test gave 0.5",
        "Attempt 2, ",
        "Because $x+x=2x$.",
        "Someone in formgrader: gave 1",
        "Thin.",
    ]:
        assert part in text
    assert re.search(r"\d\d:\d\d UTC, Marker A: gave 3 of 5", text)


@pytest.mark.parametrize(("who", "which"), [(ABS, "2"), ("zoe", "double_sum"), ("1", "2")])
def test_explain_finds_the_student_and_the_exercise(marked, capsys, who, which):
    explain(Course(marked), "tiny", who, which)
    text = capsys.readouterr().out
    assert text.startswith("Zoë Abbot") and re.findall(r"(?m)^== Exercise (\d)", text) == ["2"]


@pytest.mark.parametrize(
    ("who", "which", "message"),
    [
        ("Sam", None, r"fits 2 students: Sam Slip \(moodle-2\); Sam Blank"),
        ("Lee Latter", None, r"Did you mean Lee Later \(moodle-4\)\?"),
        ("../..", None, "No tiny from"),
        (ABS, "6", "(?s)no exercise '6'.*5  why"),
    ],
)
def test_explain_says_what_it_could_not_find(marked, who, which, message):
    with pytest.raises(CourseError, match=message):
        explain(Course(marked), "tiny", who, which)


def test_an_ordinary_assignment_shows_no_test_and_no_scheme(tmp_path, capsys):
    ordinary.lay_out(tmp_path)
    build(course := Course(tmp_path))
    wrong = ordinary.RIGHT | {"cell-a1": "def mean(xs):\n    return 3"}
    notebooks = ordinary.answered(tmp_path, wrong)
    insert(notebooks["part2.ipynb"], "essay", "My *essay*.", "markdown")
    ordinary.submit(tmp_path, "s1", notebooks)
    mark(course := Course(tmp_path), "week1")
    assert feedback(course, "week1") and report(course, "week1")
    page = (tmp_path / "feedback/s1/week1/week1.html").read_text("utf-8")
    assert not re.search("31337|[Ss]ecret", page) and "cell-" not in words(page)
    assert "My <em>essay</em>" in page.partition('<h2 id="part2/essay">')[2]
    assert "◐ Test 1 1 / 2" in words(page) and "return 3" in words(page)
    explain(course, "week1", "s1", "2")
    assert "def mean(xs):\n        return 3" in capsys.readouterr().out
