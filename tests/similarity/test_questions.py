import re

import numpy as np
import pytest

from courseware.errors import CourseError
from courseware.explain import explain

pytestmark = pytest.mark.slow

DOUBLE = '''def double(x):
    """Twice x."""
    unused = np.outer(x, [1, 2, 3, 4, 5])
    pairs = np.stack([x, x, 0 * x], axis=1)
    print("so far", pairs)
    return pairs.sum(axis=1)'''
SUM = """def double_sum(x):
    total = START[0]
    for value in double(x):
        total = total + value
    return total"""
ENDLESS = "def double(x):\n    while True:\n        x = x + 1"


@pytest.fixture
def ask(tiny, capsys):
    def asking(*exercise, **answers):
        notebook = tiny.notebook(**answers)
        notebook["cells"].insert(3, {"cell_type": "code", "source": "START = [1]\nSTART[0] = 100"})
        tiny.submit(notebook)
        assert explain(tiny.course, "tiny", "s1", *exercise, questions=True)
        return capsys.readouterr().out

    return asking


def test_three_true_questions_on_unmarked_work_and_always_the_same(ask):
    text = ask("double", double=DOUBLE)
    assert len(re.findall(r"(?m)^\d\. Take the call double\(np.array\(\[1, 2\]\)\)", text)) >= 2
    assert "What is the shape of `pairs` just after line 4?\n   Answer: (2, 3)" in text
    assert "`unused`" not in text and "31337" not in text and "Twice x" not in text
    number, line, answer = re.search(
        r"line (\d) were `(.*)`\?\n.*return (.*) in place", text
    ).groups()
    lines, names = DOUBLE.split("\n"), {"np": np, "print": lambda *_: None}
    lines[int(number) - 1] = f"    {line}"
    exec("\n".join(lines), names)
    assert np.array_equal(names["double"](np.array([1, 2])), eval(answer))
    assert ask("double", double=DOUBLE) == text


def test_answers_rest_on_their_own_wrong_function_and_variables(ask):
    text = ask("double_sum", double="def double(x):\n    return 5 * x", double_sum=SUM)
    assert "in place of 115" in text  # 100 + 5 + 10


def test_the_shortlists_exercises_come_first(ask, tiny):
    table = tiny.root / "reports/tiny-similar.csv"
    table.parent.mkdir(exist_ok=True)
    table.write_text("Student,Other,Score,Exercises\ns0,s1,2,double_sum\ns0,s2,1,double\n")
    text = ask(double=DOUBLE, double_sum=SUM)
    assert text.count("Take the call") == 3 and text.count("Take the call double_sum(") >= 2
    assert "a sum (named in the shortlist)" in text and "doubling (named" not in text


@pytest.mark.parametrize(
    "double",
    [None, ENDLESS, "def double(x:\n    return x", "def double(x):\n    return np.random.rand(2)"],
)
def test_no_model_answer_stands_in_for_a_function_that_gives_nothing_to_go_on(ask, double):
    assert "gives no good question" in ask(double=double, double_sum=SUM)


def test_their_code_is_confined(ask, tiny, confined):
    secret = str(tiny.root / "gradebook.db")
    reading = f"def double(x):\n    return x * len(open({secret!r}, 'rb').read(2))"
    assert "gives no good question" in ask(double=reading, double_sum=None)


def test_unreadable_work_and_an_ordinary_assignment_are_named(tiny, capsys):
    tiny.submit(b"{")
    explain(tiny.course, "tiny", "s1", questions=True)
    assert "cannot be read" in capsys.readouterr().out
    tiny.configure("c.Build.ways = {'tiny': 'ordinary'}")
    with pytest.raises(CourseError, match="need an examined coursework"):
        explain(tiny.course, "tiny", "s1", questions=True)
