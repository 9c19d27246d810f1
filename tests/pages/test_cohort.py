"""Feedback and `explain`, for one small class that is marked once."""

import copy
import json
import re
from dataclasses import replace
from importlib.metadata import version

import nbformat
import pytest

from courseware.build import build
from courseware.course import Course
from courseware.errors import CourseError
from courseware.explain import explain
from courseware.feedback import feedback
from courseware.mark import mark
from courseware.marks.lateness import Standing
from courseware.pages import feedback_page
from courseware.pages.feedback_page import as_notebook
from courseware.report import report
from tests.course import ordinary
from tests.lms.platform_files import read_rows, write_rows
from tests.pages.cohort import (
    ABS,
    BLANK,
    LATER,
    PIXEL,
    SLIP,
    override,
    parts,
    tick_the_first_item,
    words,
)
from tests.tiny import Tiny, insert

pytestmark = pytest.mark.slow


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


def test_a_long_added_cell_is_folded_but_not_its_error(tiny):
    helpers = "".join(f"helper_{n} = {n}\n" for n in range(40)) + "1 / 0"
    notebook = insert(insert(tiny.notebook(double=None), "load", helpers), "load", "short = 1")
    page = parts(tiny.mark(notebook))["double"]
    [folded] = re.findall(r"(?s)<details><summary>Its 41 lines.*?</details>", page)
    in_view = words(page.replace(folded, ""))
    assert "helper_0" in folded and "helper_0" not in in_view
    assert "short = 1" in in_view and "ZeroDivisionError" in in_view


def test_one_call_that_fails_two_criteria_is_shown_once(tiny):
    result = tiny.results()[SLIP]
    verdicts = result.record["exercises"]["double"]["verdicts"]
    verdicts["test_double-negative"] = verdicts["test_double"]
    text = words(parts(result)["double"])
    assert text.count("Called:") == text.count("The call above") == 1


def test_the_code_that_was_marked_is_shown_though_in_a_later_cell(tiny):
    text = words(parts(tiny.results()[LATER])["double"])
    assert re.search(r"Full marks.*The code that was marked def double\(x\): return x \+ x", text)


def test_a_persons_mark_stands_apart_from_the_tests_verdicts(tiny):
    override(tiny, SLIP, "double", 2.5, "For the method.")
    tiny.enter(SLIP, test_double_sum=0)
    tiny.enter(BLANK, test_double_sum=4)
    results = tiny.results()
    page = {name: words(part) for name, part in parts(results[SLIP]).items()}
    tests, _, marker = page["double"].partition("What the marker gave")
    assert "◐ Values 1 / 2" in tests and "◐ Negative 0.5 / 1" in tests and "Called:" in tests
    assert "in place of the tests' 1.5 2.5 / 3" in marker and not re.search("[✓◐✗]", marker)
    assert re.search("✓ Values 4 / 4.*in place of the tests' 4 0 / 4", page["double_sum"])
    assert "The marker gave 0 of 4." in page[""]
    blank = words(parts(results[BLANK])["double_sum"])
    assert re.search("Full marks: 4 / 4.*✗ Values 0 / 4.*in place of the tests' 0 4 / 4", blank)


def test_a_late_pdf_that_is_partly_marked_has_no_ticks_and_figures_that_agree(tiny):
    tiny.submit(b"%PDF", "pdf", "work.pdf")
    tiny.mark()
    assert "Not marked yet" in words(parts(tiny.results()["pdf"])[""])
    override(tiny, "pdf", "double", 2, "From the PDF.")
    rows = read_rows(table := tiny.root / "tiny-lateness.csv")
    write_rows(table, [rows[0] | {"Student": "pdf", "Penalty": "0.5 marks"}])
    page = {name: words(part) for name, part in parts(tiny.results()["pdf"]).items()}
    assert "1.5 / 19 so far" in page[""] and "worth 16 marks" in page[""]
    assert "from 2 to 1.5" in page[""] and "as explained above 0.5" in page[""]
    assert "For the whole exercise 2 / 3" in page["double"]
    assert not re.search("[✓◐✗]|Not marked yet", "".join(page.values()))


def test_a_decision_for_the_class_stands_in_place_of_the_verdict(marked):
    result, test = Tiny(marked).results()[ABS], "test_double-negative"
    result.record["exercises"]["double"]["verdicts"][test]["model_fails"] = True
    waiting = replace(result, awaiting={test}, automatic=result.automatic | {test: None})
    text = words(feedback_page.render(waiting).decode())
    assert "2 / 3 so far" in text and "Negative to come / 1 The model answer fails" in text
    text = words(feedback_page.render(replace(result, decided={test: "It is void."})).decode())
    assert "Negative 0 / 1 It is void." in text and "✗" not in text and "Read what" not in text


def test_rounded_parts_add_up_on_the_page(marked):
    result = Tiny(marked).results()[SLIP]
    thirds = dict.fromkeys(["test_double", "test_double-negative", "test_double_sum"], 1 / 3)
    thirds |= {"test_grand_total": 0.125}
    result = replace(result, scores=result.scores | thirds, automatic=result.automatic | thirds)
    text = words(feedback_page.render(result).decode())
    assert re.findall(r"([\d.]+) / (?:19|[1-5])\b", text)[:8] == [
        *("1.13", "0.67", "0.34", "0.33"),
        *("0.33", "0.33", "0.13", "0.13"),
    ]


def test_a_blank_is_not_praised_where_no_test_has_points(marked):
    results = Tiny(marked).results()
    for cell in results[BLANK].submission.coursework.cells:
        cell.metadata.get("nbgrader", {})["points"] = 0
    result = replace(results[BLANK], scores=dict.fromkeys(results[BLANK].scores, 0))
    text = words(feedback_page.render(result).decode())
    assert "carries no marks" in text and "Try what was left blank: Exercise 2" in text
    assert not re.search("(?i)full marks|Every test passed|0 / 0", text)


def test_a_fault_in_one_page_costs_only_its_detail(tiny, monkeypatch, capsys):
    whole = feedback_page.page_for
    with monkeypatch.context() as patch:
        patch.setattr(
            feedback_page, "page_for", lambda r, n: 1 / 0 if r.label[0] == "Z" else whole(r, n)
        )
        assert not feedback(tiny.course, "tiny")
    log = tiny.root / "autograded" / ABS / "tiny/feedback-fault.log"
    assert "a fault in courseware" in capsys.readouterr().out and "ZeroDivision" in log.read_text()
    pages = [(tiny.root / f"feedback/{s}/tiny/tiny.html").read_text() for s in (ABS, SLIP)]
    assert "11 / 19" in pages[0] and "is missing" in pages[0] and "Called:" in pages[1]
    assert feedback(tiny.course, "tiny") and not log.exists()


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


def test_explain_gives_the_code_attempts_edit_and_changes(tiny, capsys):
    tick_the_first_item(tiny, SLIP, comment="Thin.")
    tiny.enter(SLIP, **{"test_double-negative": 1})
    explain(tiny.course, "tiny", "slip sam")
    text = capsys.readouterr().out
    for part in [
        "    def double(x):\n        return 2 + x\n",
        "Called:   double(",
        "-     return 2 + x\n    +     return 2 * x",
        "A person gave 2 of 3; the tests gave 1.5.\n    negative: 1 / 1",
        f"Marked by courseware {version('courseware')}, ",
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
    first = tmp_path / "source/week1/part 1.ipynb"
    first.write_text(first.read_text().replace("(spread([0]) == 0)", "(mean([0]) == 0)"))
    build(course := Course(tmp_path))
    wrong = ordinary.RIGHT | {"cell-a1": "def mean(xs):\n    return 3"}
    notebooks = ordinary.answered(tmp_path, wrong)
    insert(notebooks["part2.ipynb"], "essay", "My *essay*.", "markdown")
    ordinary.submit(tmp_path, "s1", notebooks)
    mark(course := Course(tmp_path), "week1")
    assert feedback(course, "week1") and report(course, "week1")
    page = (tmp_path / "feedback/s1/week1/held/week1.html").read_text("utf-8")
    assert not re.search("31337|[Ss]ecret", page) and "cell-" not in words(page)
    assert "My <em>essay</em>" in page.partition('<h2 id="part2/essay">')[2]
    assert "◐ Test 1 1 / 2" in words(page) and "return 3" in words(page)
    second = words(page.partition('<h2 id="part 1/cell-a2">')[2].partition("<h2 id")[0])
    assert re.search("Also tested here: your answer to .*The mean def mean.*return 3", second)
    explain(course, "week1", "s1", "2")
    assert "def mean(xs):\n        return 3" in capsys.readouterr().out
