"""Each benchmark, at a tiny size, so that none stops working unnoticed."""

import contextlib
import json
import subprocess
import sys
import time
from importlib import import_module

import pytest

from benchmarks import timing
from courseware import cli
from tests.tiny import ROOT

pytestmark = pytest.mark.slow


def rows_of(printed):
    rows = [line.strip("| ").split(" | ") for line in printed.splitlines() if line[:2] == "| "]
    return {row[0]: row[1:] for row in rows}


def run_here(words, folder):
    """Stands in for `timing.run`, since starting a command takes longer than its tiny work."""
    started = time.perf_counter()
    with contextlib.chdir(folder):
        assert words[0] == "courseware" and cli.main(words[1:]) == 0
    return timing.Measured(time.perf_counter() - started, megabytes=0)


@pytest.fixture
def table(monkeypatch, capsys):
    def run(name, *words):
        benchmark = import_module(name)
        monkeypatch.setattr(benchmark, "run", run_here, raising=False)
        monkeypatch.setattr(sys, "argv", [name, *map(str, words)])
        benchmark.main()
        return rows_of(capsys.readouterr().out)

    return run


def table_as_typed(*words):
    return rows_of(subprocess.check_output([sys.executable, "-m", *words], cwd=ROOT, text=True))


def test_cohort(table):
    rows = table("benchmarks.cohort", "tiny", "--size=1", "--runs=1")
    assert rows["tiny, counting"][0] == rows["tiny, model answers"][0] == "12"
    assert rows["tiny, mixed"][1] == rows["tiny, correct"][1] == "12.0"
    assert rows["tiny, correct"][3] == "12.0"


def test_scale(table):
    rows = table("benchmarks.scale", "--sizes", "2")
    assert [len(rows[command]) for command in ("collect", "mark", "export", "report")] == [3] * 4


def test_review(browser):
    assert len(table_as_typed("benchmarks.review", "--size", "3")) > 1


def test_turns(table):
    marks, differing, often, seldom = table("benchmarks.turns", "coursework10", "--size=1")[
        "coursework10"
    ]
    assert int(marks) > 17 and differing == "0" and int(often) >= int(seldom)


def test_watching(table):
    rows = table("benchmarks.watching", "--seconds=1", "--runs=1")
    assert float(rows["1"][0].removesuffix(" s")) > 0


def test_mends(table):
    assert list(table("benchmarks.mends", "de_standardise", "--most=1")) == ["Wrong answers", "1"]


def test_attempts(table, tmp_path):
    model = "def total(xs):\n    found = 0\n    for x in xs:\n        found += x\n    return found"
    question = {"name": "total", "statement": "Add them up.", "given": "", "model": model}
    question["cases"] = [["total([1, 2])", "3"], ["total([])", "0"], ["total([4, 7, 9])", "20"]]
    question["right"] = ["def total(xs):\n    return sum(sorted(xs, key=lambda x: x))"]
    question["wrong"] = [model.replace("+=", "-=")]
    (tmp_path / "total.json").write_text(json.dumps(question))
    rows = table("benchmarks.attempts", tmp_path)
    assert rows["all"] == ["1", "1", "0", "0", "0", "0", "1 (100%)", "1"]


def test_similar():
    words = "--banks coursework9 --sizes 12 --students 12 --disguises unseen"
    rows = table_as_typed("benchmarks.similar", *words.split())
    assert rows["coursework9"][:2] == ["12", "unseen"]
