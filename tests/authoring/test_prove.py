import re

import pytest

from courseware import cli, files
from courseware.authoring.proving import proof_folder
from courseware.course import Course
from courseware.errors import CourseError
from tests import tiny
from tests.course import ordinary

MEAN = "def mean(xs):\n" + tiny.solution("    return np.mean(xs)", "    ")
WEAK = "assert mean(np.array([2, 2])) == 2"
STRONG = f"{WEAK}\n{ordinary.hidden('assert mean(np.array([1, 2, 9])) == 4')}"
BANK = """
# --- right: by hand
def mean(xs):
    return sum(xs) / len(xs)
# --- wrong: largest; loses: values; share: 0.1
def mean(xs):
    return np.max(xs)
# --- wrong: total; share: 0.2
def mean(xs):
    return np.sum(xs)
"""


@pytest.fixture
def course(tmp_path, monkeypatch):
    """Lay out a coursework with this test, and these files in proof/."""
    monkeypatch.chdir(tmp_path)

    def lay_out(test=STRONG, proof=(), answer=MEAN, more=()):
        config = "c.Examiner.slip_share = 0.5\nc.Build.ways = {'tiny': 'examined'}"
        (tmp_path / "nbgrader_config.py").write_text(config)
        cells = [tiny.cell("imports", "import numpy as np", locked=True)]
        cells += [tiny.cell("mean", answer, solution=True), tiny.graded("test_mean", 2, test)]
        tiny.write_source(tmp_path, [*cells, *more])
        for name, text in dict(proof).items():
            files.write(tmp_path / "proof" / name, text.encode())
        return Course(tmp_path)

    return lay_out


def prove(capsys, *names):
    code = cli.main(["prove", "--allow-unconfined", *names])
    said = capsys.readouterr()
    return code, " ".join((said.out + said.err).split())


@pytest.mark.slow
def test_a_weak_test_is_shown_the_lines_that_it_misses(course, capsys):
    course(WEAK, {"bank/tiny/mean.txt": BANK})
    code, said = prove(capsys)
    assert code == 1 and "✗ tiny mean: 1 of 3 mutants caught" in said
    assert "of return np.mean(xs) to any of return np.max(xs) return np.median(xs)" in said
    assert "largest is wrong, but gets full marks" in said


@pytest.mark.slow
def test_a_strong_test_holds_and_the_bank_is_measured(course, capsys):
    unseen = "# --- wrong: odd; share: 0.4\ndef mean(xs):\n    return np.ptp(xs) ** 9"
    course(STRONG, {"bank/both/mean.txt": BANK, "unseen/tiny/mean.txt": unseen})
    code, said = prove(capsys, "tiny")
    assert code == 0 and "3 of 3 mutants caught, 1 right and 2 wrong in the bank" in said
    assert "largest passes the visible part of every test" in said and "test: 1 of 2." in said
    # The first earns nothing, and the second is one slip from right.
    in_bank, in_unseen = said.split("In the unseen batch, of 1 answer:")
    assert "share: 0.20, over 2." in in_bank and "more than a reader gives: 1 of 2." in in_bank
    assert "share: 0.40, over 1." in in_unseen and "0.3 or more: 1 of 1." in in_unseen


@pytest.mark.slow
def test_only_a_listed_survivor_is_forgiven(course, capsys):
    entry = '[[mean]]\nreason = "all are alike"\nmutants = ["return np.max(xs)", "return 7"]\n'
    course(WEAK, {"equivalent.toml": entry})
    code, said = prove(capsys)
    assert code == 1 and "1 mutant survived" in said and "not a survivor: return 7" in said
    course(WEAK, {"equivalent.toml": entry.replace("return 7", "return  np.median(xs)")})
    assert prove(capsys)[0] == 0


@pytest.mark.slow
def test_a_failing_model_answer_proves_nothing(course, capsys):
    course("assert mean([1]) == 2")
    code, said = prove(capsys)
    assert code == 2 and "the model answers fail test_mean" in said


@pytest.mark.slow
def test_the_first_steps_of_a_result_are_tried_alone_only_where_that_is_sound(course, capsys):
    """The list is bound early but filled late, so its test fails any answer that is cut short."""
    answer = "start = 2\nsteps = []\nunused = 5\nsteps.append(start)\nmean = sum(steps)"
    more = [
        tiny.graded("test_mean-start", 1, "assert start == 2"),
        tiny.graded("test_mean-steps", 1, "assert len(steps) == 1"),
    ]
    wrong = "# --- wrong: late; loses: values; keeps: start\nstart, steps, mean = 2, [2], 3"
    test = f"assert mean > 0\n{ordinary.hidden('assert mean == 2')}"
    course(test, {"bank/tiny/mean.txt": wrong}, tiny.solution(answer), more)
    code, said = prove(capsys)
    assert code == 1 and "2 of 5 mutants caught" in said and "unused = 6 unused = 4" in said
    assert "late passes the visible part of every test" in said and "misjudged" not in said


@pytest.mark.slow
def test_an_ordinary_assignment_is_proved_by_all_its_tests(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "nbgrader_config.py").write_text(
        "c.Execute.timeout = c.Examiner.cell_seconds = 0.5"
    )
    halving = (
        "def halvings(n):\n    count = 0\n    while n > 1:\n        n, count = n // 2, count + 1"
    )
    cells = [
        tiny.cell("a1", "limit = 8", solution=True),
        tiny.cell("a2", f"{halving}\n    return count", solution=True),
        tiny.graded(
            "t",
            2,
            "assert halvings(1) == 0\n"
            + ordinary.hidden("assert (halvings(limit), halvings(3)) == (3, 1)"),
        ),
    ]
    ordinary.write_notebook(tmp_path / "source/week1/part 1.ipynb", cells)
    wrong = b"# --- wrong: none; loses: t; share: 0.25\ndef halvings(n):\n    return 0"
    files.write(tmp_path / "proof/bank/week1/part 1/a2.txt", wrong)
    code, said = prove(capsys)
    assert code == 1 and "part 1/a1: 1 of 2 mutants caught" in said and "to limit = 9" in said
    assert "none passes the visible part of every test" in said and "share: 0.25" in said
    assert re.search(r"✓ week1 part 1/a2: ([1-9]\d*) of \1 mutants caught", said)
    assert "while n >= 1" not in said and "misjudged" not in said
    assert not (tmp_path / "gradebook.db").exists()


def read(course, text):
    made = course(proof={"bank/tiny/mean.txt": text})
    coursework = made.coursework("tiny")
    return proof_folder.read_answers(made, coursework, coursework.exercises[0])


def test_a_header_may_be_typed_loosely(course):
    header = "#--- Wrong : a b;Share:.5; LOSES: test_mean ;"
    (answer,) = read(course, f"\ufeff# About.\r\n{header}\r\nx = 1\r\n# --- part two\r\n")
    assert answer == proof_folder.Answer(
        "a b", False, "x = 1\n# --- part two", {"values"}, set(), 0.5
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x = 1\n# --- right: a", "code above its first header"),
        ("# --- rihgt: a", "is not like"),
        ("# --- right: a; loses: values", "is not like"),
        ("# --- wrong: a; looses: values", "is not like"),
        ("# --- wrong: a; loses: valeus", "names no criterion of these: values"),
        ("# --- wrong: a; share: 50%", "needs a share from 0 to 1"),
    ],
)
def test_a_misspelt_header_is_refused(course, text, cause):
    with pytest.raises(CourseError, match=cause):
        read(course, text)


@pytest.mark.parametrize(
    ("lost", "complaint"),
    [
        ({"values"}, None),
        ({"values", "ties"}, "should keep ties"),
        ({"sizes"}, "should lose values, but loses only sizes"),
    ],
)
def test_a_wrong_answer_must_lose_and_keep_what_it_names(lost, complaint):
    assert proof_folder.Answer("a", False, "", {"values"}, {"ties"}).complaint(lost) == complaint
    assert proof_folder.Answer("a", True, "").complaint(lost).startswith("is right, but loses")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("bank/tiny/maen.txt", "", "Their ids are: mean."),
        ("equivalent.toml", "[[mean]]\nmutants = ['x']", "needs a reason"),
        ("equivalent.toml", "[[mean]\n", "is not valid"),
    ],
)
def test_a_faulty_file_is_refused(course, capsys, name, text, cause):
    course(proof={name: text})
    code, said = prove(capsys)
    assert code == 2 and cause in said


LISTED = """import checks
@checks.criterion("mean")
def _test(check):
    check.call(mean, np.array([1, 1, 4])).equals(2, mistakes={"That is the median.": 1})
    check.call(mean, np.array([1, 2, 3, 10])).equals(4, mistakes={MORE})
"""


@pytest.mark.slow
@pytest.mark.parametrize("more", ["", "'That is the median.': 2.5"])
def test_a_mistake_that_fits_an_unrelated_answer_is_reported(course, capsys, more):
    least = "# --- wrong: least\ndef mean(xs):\n    return min(xs)"
    course(LISTED.replace("MORE", more), {"bank/tiny/mean.txt": least})
    _, said = prove(capsys)
    report = (
        '"That is the median." is said of answers that differ on other cases: least `return np.me'
    )
    assert (report in said) == (not more)
