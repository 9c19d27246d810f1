"""`checks.hint`, and the other help that a student gets in their own kernel."""

import signal
import textwrap

import numpy as np
import pytest

import checks
from checks import diagnoses, hinting, time_limit, waiting
from tests.notebooks.test_in_jupyter import IMPORTS, run  # noqa: F401

CHECK = """import checks
@checks.criterion("spread")
def _test(check):
    check.call(spread, np.array([[1.0, 3], [2, 7], [9, 4]])).equals([2, 5, 5])
    check.call(spread, np.array([[1.5, 3, 8], [2, -1, 0]])).equals([6.5, 3])"""
RIGHT = '''def spread(table):
    """Find each row's range."""
    highest = table.max(axis=1)
    lowest = table.min(axis=1)
    return highest - lowest'''
WRONG_AXIS = RIGHT.replace("min(axis=1)", "min(axis=0)")
ENDLESS = """def spread(table):
    ranges, i = [], 0
    while i < len(table):
        ranges.append(max(table[i]) - min(table[i]))
    return ranges"""
HINT = 'checks.hint("spread")'


@pytest.fixture
def home(run, monkeypatch):  # noqa: F811
    """Run cells as in Jupyter, with no limit by the clock, so that a busy machine does no harm."""
    monkeypatch.setattr(hinting, "_to_come", {})
    monkeypatch.setattr(hinting, "MAX_SECONDS", None)
    run(IMPORTS, "get_ipython().kernel = None")
    return run


def test_each_call_goes_a_step_further_until_the_function_changes(home):
    assert f"Stuck? Run {HINT}" in home(f"\n\n# Mine\n{WRONG_AXIS}", CHECK)
    line, kind, trace = home(HINT), home(HINT), home(HINT)
    assert line.startswith("Look at line 7.") and "7 |     lowest = table.min(axis=0)" in line
    assert "an axis" in kind and "an axis" not in line
    assert "lowest = [1, 3], shape (2,)" in trace and "ValueError" in trace
    assert "min(axis=1)" not in line + kind + trace and home(HINT) == trace
    assert home(RIGHT.replace("highest - ", "highest + "), HINT).startswith("Look at line 5.")
    assert "passes all its visible cases" in home(RIGHT, "checks.hint(spread)")


def test_a_slip_in_a_helper_is_counted_within_the_helpers_cell(home):
    helper = "import math\ndef gap(row):\n    return max(row) + min(row)"
    answer = "def spread(table):\n    return [gap(row) for row in table]"
    assert home(helper, answer, CHECK, HINT).startswith("Look at line 3, in `gap`.")


@pytest.mark.parametrize(
    ("answer", "why"),
    [
        ("def spread(table):\n    a = table.std(axis=1)\n    return np.exp(a)", "No single small"),
        (
            "def spread(table):\n    a = np.ptp(table, axis=1) + 2\n    b = a - 1\n    return b",
            "No one",
        ),
    ],
)
def test_with_no_edit_or_with_rival_ones_it_gives_only_the_trace(home, answer, why):
    shown = home(answer, CHECK, HINT)
    assert shown.startswith(why) and "Look at" not in shown and "the result is [" in shown


def test_it_changes_nothing_and_prints_nothing_of_its_trials(home, tmp_path):
    noisy = f"""
    print("noise", np.random.rand())
    seen.append(1)
    if len(seen) > 50:
        try:
            open({str(tmp_path / "made")!r}, "w")
        except OSError:
            pass
    highest ="""
    state = (
        "print(len(seen), np.random.get_state()[2], id(spread), [n for n in dir() if n[0] != '_'])"
    )
    before = home("seen = []", WRONG_AXIS.replace("\n    highest =", noisy), CHECK, state)
    shown = home(HINT)
    assert shown.startswith("Look at line 11.") and "noise" not in shown
    assert home(state) == before and not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        ([], "No cell that has been run defines `spread`"),
        (["def spraed(x):\n    return x"], "Did you mean `spraed`?"),
        (["def spread(x)\n    return x"], "has a syntax error"),
        (["spread = 3"], "only on a function"),
        (["def spread(x):\n    raise NotImplementedError()", CHECK], diagnoses.NOT_ANSWERED),
        ([WRONG_AXIS], "No check is known"),
    ],
)
def test_it_says_why_there_is_nothing_to_try(home, cells, said):
    assert said in home(*cells, HINT)


def test_a_slip_in_an_earlier_exercise_is_left_to_that_one(home):
    user = "def total(table):\n    return spread(table).sum()"
    check = (
        "@checks.criterion('total')\ndef _test(check):\n    check.call(total, np.eye(2)).equals(2)"
    )
    shown = home(
        RIGHT.replace("highest - lowest", "-highest"), CHECK, user, check, "checks.hint(total)"
    )
    assert "It uses `spread`" in shown and "Look at" not in shown


@pytest.fixture
def short_calls(monkeypatch):
    monkeypatch.setattr("checks.check.call_seconds", lambda exercise: 0.2)


@pytest.mark.parametrize("guard", ["", "except Exception:\n    pass"])
def test_a_loop_that_never_ends_is_stopped_and_shown(home, short_calls, guard):
    head, _, body = ENDLESS.partition("\n")
    if guard:
        body = textwrap.indent(f"try:\n{body}\n{guard}", "    ")
    shown = home(f"{head}\n{body}", CHECK)
    assert diagnoses.NEVER_ENDS.format(0.2) in shown and "Called:   spread(np.array(" in shown
    assert "Traceback" not in shown and shown.count("\n") < 10
    further = CHECK.replace('("spread")', '("spread", "special cases")')
    assert diagnoses.NOT_RUN in home(further) and "✓" in home(RIGHT, further)


@pytest.mark.slow
def test_a_hint_ends_though_the_function_never_would(home, short_calls):
    home(ENDLESS, CHECK)
    shown = home(HINT) + home(HINT) + home(HINT)
    assert "i = 0" in shown and "had not finished" in shown and shown.count("\n") < 100


@pytest.mark.slow
@pytest.mark.parametrize("stuck", ["time.sleep(1e6)", "sum(range(10**15))"])
def test_a_hint_ends_though_a_library_never_would(home, stuck):
    home(WRONG_AXIS, CHECK, f"import time\ndef spread(table):\n    return table + {stuck}")
    assert "did not finish" in home(HINT)


def test_an_interrupt_gets_a_short_message(home, request):
    # A job in the background starts with interrupts ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    stops = "import _thread\n" + ENDLESS.replace("ranges.append", "_thread.interrupt_main(); abs")
    shown = home(stops, CHECK)
    assert diagnoses.INTERRUPTED in shown and "Traceback" not in shown


def test_a_limit_leaves_quick_work_and_its_errors_alone():
    assert time_limit.within(60, lambda: 5) == 5
    with pytest.raises(ZeroDivisionError):
        time_limit.within(60, lambda: 1 / 0)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("return table.max(axis=1, keepdim=True)", ""),
        ("return np.unique(table, 1, 1, 1, 1, 1, 1)", ""),
        ("return np.bitwise_xor(table, table)", ""),
        ("return table @ table", "In a matrix product"),
        ("return table if table > 0 else 0", "need one value"),
    ],
)
def test_an_errors_meaning_must_fit_its_line(home, body, cause):
    shown = home(f"def spread(table):\n    {body}", CHECK)
    meaning = shown.partition("stopped with an error: ")[2].partition("\n")[0].partition(". ")[2]
    assert "Your line: return" in shown and cause in meaning and bool(cause) == bool(meaning)


def test_a_renamed_keyword_and_an_error_in_another_function_are_placed(home):
    check = CHECK.replace("[9, 4]]))", "[9, 4]]), axis=1)")
    assert "must keep its name" in home("def spread(table, along=1):\n    return table", check)
    shown = home("def gap(x):\n    return x[9]", "def spread(t):\n    return gap(t)", CHECK)
    assert "Your line: return gap(t)\n  It stopped inside `gap`" in shown and "x[9]" in shown


class Clock:
    """Stands in for the time that code takes."""

    now = 0.0

    def perf_counter(self):
        return self.now

    def spend(self, seconds):
        self.now += seconds


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(waiting, "time", Clock())
    monkeypatch.setattr(waiting, "is_at_home", lambda shell: True)
    return waiting.time


@pytest.mark.parametrize(
    ("seconds", "said"),
    [
        (lambda n: 9e-5 * n**2, "about 2.5 hours"),
        (lambda n: 0.004 * n + 2e-6 * n**2, "about 4 minutes"),
        (lambda n: 0.002 * n, "about 20 seconds"),
        (lambda n: 1e-8 * n**2, "a few seconds"),
        (lambda n: 1 / 0, "cannot be timed"),
    ],
)
def test_an_estimate_comes_from_short_runs(clock, capsys, seconds, said):
    options = {"smallest": 30, "quadratic": True, "advice": "Broadcast."}
    checks.estimate("It", lambda n: clock.spend(seconds(n)), 10_000, **options)
    shown = capsys.readouterr().out
    assert said in shown and clock.now < 3
    assert ("Broadcast." in shown) == ("hours" in said or "minutes" in said)


def test_only_a_slow_loop_shows_its_progress(clock, capsys):
    assert [*checks.progress(np.arange(3), "Folds")] == [0, 1, 2] and not capsys.readouterr().out
    for _ in checks.progress(range(3), "Folds"):
        clock.spend(20)
    assert "Folds: 1 of 3 done, in 20 s; the rest will take about 40 s" in capsys.readouterr().out


def test_marking_neither_estimates_nor_shows_progress(monkeypatch, capsys):
    monkeypatch.setattr(waiting, "WORTH_SHOWING", -1)
    checks.estimate("It", pytest.fail, 10)
    assert [*checks.progress("ab", "Folds")] == ["a", "b"] and not capsys.readouterr().out
