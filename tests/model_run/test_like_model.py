"""What the build makes of `like_model`, tried as a student's kernel and as marking would run it."""

import contextlib
import io

import numpy as np
import pytest

import checks
from courseware import files
from courseware.course import Course
from courseware.errors import CourseError
from courseware.model.coursework import Role
from tests.course.ordinary import hidden
from tests.tiny import cell, graded, write_source

GIVEN = """
import numpy as np
import pandas as pd
import checks
towns = pd.DataFrame({"town": ["Ayr", "Ely", "Ayr", "Rye"], "rain": [0.5, 31.337, 2.25, 9.0]})"""
EXERCISES = {
    "mse": (
        "def mse(a, b):\n    return np.mean((a - b) ** 2)",
        "checks.like_model(mse, np.array([1.0, 2, 6]), np.array([1.0, 3, 4]))",
    ),
    "log_mean": (
        "def log_mean(p):\n    return np.mean(np.log(p))",
        "checks.like_model(log_mean, np.array([0.9, 0.0001, 0.5]))",
    ),
    "passes": (
        "def passes(x):\n    return np.mean(x >= 50)",
        "checks.like_model(passes, np.array([20, 90, 45, 70]))",
    ),
    "commonest": (
        "def commonest(xs):\n    return max(xs, key=xs.count)",
        "checks.like_model(commonest, [3, 1, 4, 1, 2, 1, 3])",
    ),
    "highest": (
        "def highest(xs):\n    return int(np.argmax(xs))",
        "checks.like_model(highest, [3, 1, 4, 1, 2])",
    ),
    "words": (
        "def words(text):\n    return list(set(text.split()))",
        'text = """b a\n c a d"""\nchecks.like_model(words, text, any_order=True)',
    ),
    "power": (
        "def power(x, base):\n    return base**x",
        "for x in (5, 9):\n    checks.like_model(power, x, base=3.5, fixed='base', within=0.01)",
    ),
    "apply": (
        "def apply(f, xs):\n    return [f(x) for x in xs]",
        "checks.like_model(apply, lambda x: x + 1, [3, 10, 4])",
    ),
    "wettest": (
        "def wettest(table):\n    return table.groupby('town').max()",
        "checks.like_model(wettest, towns)",
    ),
    "total": ("total = towns['rain'].sum()", 'checks.like_model("total")'),
    "means": ("means = towns.groupby('town').mean()", 'checks.like_model("means")'),
    "twice": (
        "def twice(x):\n    return 2 * x",
        "checks.like_model(twice, np.array([4.0, 1, 9]))\n"
        + hidden("checks.like_model(twice, np.loadtxt('hidden/rows.txt'))"),
    ),
}


def read(root, exercises, given=GIVEN):
    cells = [cell("given", given, locked=True)]
    for name, (answer, test) in exercises.items():
        cells += [cell(name, answer, solution=True), graded(f"test_{name}", 1, test)]
    write_source(root, cells, "lab")
    files.write(root / "source/lab/hidden/rows.txt", b"7001 7002")
    return Course(root).draft("lab").coursework


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    root = tmp_path_factory.mktemp("lab")
    return root, read(root, EXERCISES)


@pytest.fixture
def tried(lab, monkeypatch):
    """Return the failure, or else what is printed."""
    root, coursework = lab
    monkeypatch.chdir(root / "source/lab")

    def run(name, answer, text="source"):
        names, printed = {}, io.StringIO()
        exec(f"{GIVEN}\n{answer}", names)
        test = next(cell for cell in coursework.cells if cell.name == f"test_{name}")
        try:
            with contextlib.redirect_stdout(printed):
                exec(getattr(test, text), names)
        except checks.CheckFailed as failure:
            return failure
        return printed.getvalue()

    return run


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        *((name, answer) for name, (answer, _) in EXERCISES.items()),
        ("mse", "mse = lambda a, b: (a - b) @ (a - b) / len(a)"),
        ("log_mean", "log_mean = lambda p: np.log(np.prod(p)) / len(p)"),
        ("commonest", "commonest = lambda xs: np.bincount(xs).argmax()"),
        ("commonest", "commonest = lambda xs: max(sorted(xs)[::-1], key=xs.count)"),
        ("highest", "highest = lambda xs: max(zip(xs, range(99)))[1]"),
        ("words", "words = lambda text: sorted(set(text.split()), reverse=True)"),
        ("power", "power = lambda x, base: round(3.5**x, 2)"),
        ("twice", "twice = lambda x: 2 * x[None]"),
        ("total", "total = towns[['rain']].sum()"),
    ],
)
def test_right_answers_pass_however_they_break_ties(tried, name, answer):
    assert "the visible and hidden cases pass" in str(tried(name, answer))
    assert str(tried(name, answer, "released")).startswith("✓")


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("mse", "mse = lambda a, b: 5 / 3"),
        ("mse", "mse = lambda a, b: np.sum((a - b) ** 2) / 3"),
        ("passes", "passes = lambda x: np.mean(x > 60)"),
        ("commonest", "commonest = lambda xs: min(xs)"),
        ("power", "power = lambda x, base: {5: base**5, 9: base**9}.get(x, 0)"),
        ("apply", "apply = lambda f, xs: [f(x) for x in xs[:3]]"),
        ("total", "total = 1.5"),
        ("means", "means = towns.groupby('town').max()"),
    ],
)
def test_wrong_answers_that_pass_at_home_fail_at_marking(tried, name, answer):
    assert str(tried(name, answer, "released")).startswith("✓")
    assert isinstance(tried(name, answer), checks.CheckFailed)


def test_at_home_an_example_is_shown_in_full(tried):
    message = str(tried("mse", "mse = lambda a, b: np.sum((a - b) ** 2)", "released"))
    assert "mse(np.array([1.0, 2.0, 6.0]), np.array([1.0, 3.0, 4.0]))" in message
    assert "Got:      5\n  Expected: 1.6666667" in message
    assert "apply(lambda x: x + 1, [3, 10, 4])" in str(tried("apply", "apply = max", "released"))


def test_a_variables_value_stays_secret(lab, tried):
    released = "".join(cell.released for cell in lab[1].cells if cell.role is Role.TEST)
    assert "43.08" not in released and "again" not in released and "7001" not in released
    assert "Its value is checked at marking" in tried("total", "total = 0", "released")
    assert "Expected: one number" in str(tried("total", "total = [1, 2]", "released"))
    assert "wrong shape" in str(tried("means", "means = towns", "released"))
    failure = tried("total", "total = 0")
    assert "43.08" in failure.detail and "43.08" not in str(failure)


def test_students_see_expected_rows_only_for_the_example(tried):
    failure = tried("wettest", "wettest = lambda t: t.groupby('town').min()")
    assert "first in column 'rain', at your row 'Ayr'" in str(failure) and "2.25" in str(failure)
    failure = tried("means", "means = towns.groupby('town').min()")
    assert "first in column 'rain'" in str(failure)
    assert "1.375" in failure.detail and "1.375" not in str(failure)
    assert "extra: 'town'" in str(tried("means", "means = towns"))
    failure = tried("wettest", "wettest = lambda t: towns.groupby('town').max()")
    assert "Rows:" in failure.detail and "Rows:" not in str(failure)


def test_nothing_from_a_hidden_file_is_shown_to_students(tried):
    failure = tried("twice", "def twice(x):\n    print(x)\n    return 2 * x % 1000")
    assert "7001" in failure.detail and "7001" not in str(failure) and "1400" not in str(failure)


@pytest.mark.slow
def test_the_same_source_gives_the_same_tests(lab, tmp_path):
    assert read(tmp_path, EXERCISES).digest == lab[1].digest


@pytest.mark.slow
def test_the_author_is_told_what_cannot_be_made_a_test(tmp_path):
    unsuitable = {
        "noisy": ("noisy = lambda x: x + np.random.rand()", "checks.like_model(noisy, 5)"),
        "drawn": ("drawn = np.random.default_rng().random()", "checks.like_model('drawn')"),
        "root": ("root = np.sqrt", "checks.like_model(root, np.array([-1.0, 2]))"),
        "box": ("box = object()", "checks.like_model('box')"),
        "late": ("late = 1", "1 / 0\nchecks.like_model('late')"),
        "held": ("held = lambda x: x", "checks.like_model(held, 5, fixed='y')"),
        "only": ("only = lambda x: {7: 1}[x]", "checks.like_model(only, 7)"),
    }
    with pytest.raises(CourseError) as error:
        read(tmp_path, unsuitable)
    for complaint in [
        "test_noisy, like_model gets another result each time, so the model answer is random",
        "test_drawn, like_model gets another result each time",
        "test_root, like_model gets nan from the model answer",
        "test_box, like_model cannot compare",
        "test_late, like_model is not reached",
        "test_late raises ZeroDivisionError",
        "test_held, like_model has fixed='y'",
        "test_only, like_model has too few cases for only",
    ]:
        assert complaint in str(error.value)


def test_a_drawn_range_is_kept_and_an_accidental_nan_is_named():
    def test(check, **draws):
        for draw, s in check.hidden_typical(seed=1, sizes=1):
            p = draw(40 * s, **draws)
            assert not draws or (0 < p.min() and p.max() < 1)
            check.call(lambda p: np.log(p).mean(), p).equals(np.log(p).sum() / len(p))

    checks.criterion("log_mean")(lambda check: test(check, between=(0, 1)))
    with pytest.raises(checks.CheckFailed, match=r"The test itself expects nan.*between="):
        checks.criterion("log_mean")(test)
