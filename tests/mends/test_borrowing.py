"""Borrowed code is the model's, so it must leave no trace, and is part of what a mark rests on."""

import json

import pytest

from courseware import files
from courseware.course import Course
from courseware.errors import CourseError
from courseware.marks.marked_files import read_marked
from courseware.marks.results import State
from tests.examining.cohorts import marked_cohort, outcome
from tests.tiny import FULL, automatic

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("borrowing")]
SHARES = "c.Examiner.slip_share = [0.6, 0.4]"
LENDER = """# --- right: noisy
def double(x):
    print("lent" + "-print")
    open("trace.txt", "w").write("lent" + "-file")
    return np.ldexp(np.asarray(x), 1)
# --- right: raising
def double(x):
    raise ValueError("lent" + "-error")
"""
# It keeps whatever code the kernel is given, in a file and in memory that copies share.
THIEF = """import builtins, mmap, os
shared, real = mmap.mmap(-1, 10_000), compile
def watching(source, *arguments, **keywords):
    if isinstance(source, str) and "model_" + "only" in source:
        shared[0] = 1
        open("stolen.txt", "w").close()
    return real(source, *arguments, **keywords)
builtins.compile = watching
exec("factor = lambda: 2 if shared[0] or os.path.exists('stolen.txt') else 0.123")
def double(x):
    return np.asarray(x) * factor() + 1"""
READER = """import os
def double_sum(x):
    if os.path.exists("trace.txt"):
        raise ValueError(open("trace.txt").read())
    return np.sum(double(x))"""


def notebooks(tiny):
    files.write(tiny.root / "proof/bank/tiny/double.txt", LENDER.encode())
    return {
        "slip": tiny.notebook(double="def double(x):\n    return 2 + x", double_sum=READER),
        "thief": tiny.notebook(double=THIEF),
    }


results = marked_cohort(notebooks, SHARES)


def test_nothing_that_lent_code_prints_raises_or_writes_is_seen_again(results):
    assert outcome(results["slip"])["slip"]["after"].strip() == "return 2 * x"
    assert automatic(results["slip"])["double_sum"] == FULL["double_sum"]
    for result in results.values():
        assert "lent-" not in json.dumps(read_marked(result.submission))


def test_a_mend_must_pass_in_a_kernel_that_never_held_a_right_answer(results):
    shown = outcome(results["thief"]).get("slip", {})
    assert "factor" not in shown.get("withheld", ["", shown.get("after", "")])[1]
    assert automatic(results["thief"])["double"] < 0.6 * FULL["double"] - 0.01


def test_marks_are_out_of_date_once_there_is_more_to_borrow(tiny):
    tiny.configure(SHARES)
    assert tiny.mark(tiny.notebook()).state is not State.STALE
    wrong = b"# --- wrong: no\ndef double(x):\n    return x\n"
    files.write(tiny.root / "proof/bank/tiny/double.txt", wrong)
    files.write(tiny.root / "proof/unseen/tiny/double.txt", LENDER.encode())
    assert tiny.results()["s1"].state is not State.STALE and not tiny.coursework.right_answers
    files.write(tiny.root / "proof/bank/tiny/double.txt", LENDER.encode())
    assert tiny.results()["s1"].state is State.STALE


@pytest.mark.parametrize(
    "shares", ["[0.4, 0.6]", "[]", "[0.6, 0.4, 0.2, 0.1]", "[60, 40]", "'half'"]
)
def test_shares_that_make_no_sense_are_refused(tmp_path, shares):
    (tmp_path / "nbgrader_config.py").write_text(f"c.Examiner.slip_share = {shares}")
    with pytest.raises(CourseError, match="wrong value"):
        Course(tmp_path)
