"""Each benchmark, at a tiny size, so that none stops working unnoticed."""

import json
import subprocess
import sys

import pytest

from tests.tiny import ROOT

pytestmark = pytest.mark.slow


def table(*words):
    printed = subprocess.check_output([sys.executable, "-m", *words], cwd=ROOT, text=True)
    rows = [line.strip("| ").split(" | ") for line in printed.splitlines() if line[:2] == "| "]
    return {row[0]: row[1:] for row in rows}


def test_cohort():
    rows = table("benchmarks.cohort", "tiny", "--size=1", "--runs=1")
    assert rows["tiny, counting"][0] == rows["tiny, model answers"][0] == "12"
    assert rows["tiny, mixed"][1] == rows["tiny, correct"][1] == "12.0"
    assert rows["tiny, correct"][3] == "12.0"


def test_scale():
    rows = table("benchmarks.scale", "--sizes", "2")
    assert [len(rows[command]) for command in ("collect", "mark", "export", "report")] == [3] * 4


def test_review(browser):
    assert len(table("benchmarks.review", "--size", "3")) > 1


def test_turns():
    marks, differing, often, seldom = table("benchmarks.turns", "coursework10", "--size=1")[
        "coursework10"
    ]
    assert int(marks) > 17 and differing == "0" and int(often) >= int(seldom)


def test_watching():
    rows = table("benchmarks.watching", "--seconds=1", "--runs=1")
    assert float(rows["1"][0].removesuffix(" s")) > 0


def test_mends():
    assert list(table("benchmarks.mends", "de_standardise", "--most=1")) == ["Wrong answers", "1"]


def test_attempts(tmp_path):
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
    assert table("benchmarks.similar", *words.split())["coursework9"][:2] == ["12", "unseen"]
