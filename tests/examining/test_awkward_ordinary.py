"""Ordinary submissions that nbgrader stumbles on, and what a student is told of them."""

import copy
import io
import json
import shutil
import zipfile

import pytest

from courseware.build import build
from courseware.course import Course
from courseware.errors import Unmarkable
from courseware.mark import mark
from courseware.marks.results import State, cohort
from courseware.submissions.gathering import gather
from courseware.submissions.locating import read_pieces
from demo.samples import encode
from tests.course import ordinary, stock
from tests.course.ordinary import RIGHT
from tests.tiny import ROOT, cell, index_of, insert

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("awkward-ordinary")]
FIRST, SECOND, MEAN = "part 1.ipynb", "part2.ipynb", RIGHT["cell-a1"]
LIMITS = "c.Execute.timeout = 2\nc.Examiner.allow_unconfined = True\n"
LOOPING = f"{MEAN}\nthree = mean([3])\nwhile True: pass"
NOISY = """%load_ext autoreload
%reload_ext autoreload
%autoreload 2
import shutil, warnings, tqdm
shutil.copy2("part2.ipynb", "spare")
def mean(xs):
    warnings.warn("harmless")
    return sum(tqdm.tqdm(xs)) / len(xs)"""


def submissions(root):
    def answered(**changes):
        return ordinary.answered(root, RIGHT | {f"cell-{k}": v for k, v in changes.items()})

    right, blank = answered(), ordinary.answered(root, {})
    copied, stripped, elsewhere = answered(), answered(), ordinary.answered(root, {})
    cells = copied[FIRST]["cells"]
    cells += copy.deepcopy([blank[FIRST]["cells"][n] for n in (3, 4, 9)])
    del cells[index_of(copied[FIRST], "cell-t2")], cells[0]
    for number, one in enumerate(stripped[FIRST]["cells"]):
        one.update(metadata={}, id=f"new-{number}")
    insert(elsewhere[FIRST], "why", "# It is the centre.")
    peek = f"open({str(root / 'source/week1' / FIRST)!r})"
    return {
        "copied": copied,
        "stripped": stripped,
        "renamed": {"work/b.ipynb": right[FIRST], "work/a.ipynb": right[SECOND]},
        "noisy": answered(a1=NOISY),
        "looping": answered(a1=LOOPING, a2="spread = lambda xs: three * (len(xs) > 1)"),
        "crashing": answered(a1=f"{MEAN}\nimport os\nos._exit(1)"),
        "elsewhere": elsewhere,
        "broken": answered(a1=blank[FIRST]["cells"][3]["source"], b1="import absent\ncount = 3"),
        "greedy": answered(a2="class Big:\n    __eq__ = lambda *_: 9\nspread = lambda _: Big()"),
        "peeking": answered(b1="import peek\ncount = 3") | {"peek.py": peek.encode()},
        "damaged": right | {SECOND: encode(right[SECOND])[:-40]},
    }  # fmt: skip


def results_in(root):
    course = Course(root)
    return {r.submission.student: r for r in cohort(course, course.coursework("week1"))}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("awkward")
    (root / "nbgrader_config.py").write_text((ROOT / "nbgrader_config.py").read_text() + LIMITS)
    ordinary.lay_out(root)
    ordinary.spare_solutions(root)
    build(Course(root))
    for student, contents in submissions(root).items():
        ordinary.submit(root, student, contents)
    assert not mark(Course(root), "week1")
    return root


@pytest.fixture(scope="module")
def results(root):
    return results_in(root)


def diagnoses(result):
    verdicts = (v for o in result.record["exercises"].values() for v in o["verdicts"].values())
    return [verdict["diagnosis"] for verdict in verdicts if not verdict["passed"]]


@pytest.mark.parametrize("who", ["copied", "stripped", "renamed", "noisy", "looping", "crashing"])
def test_right_answers_lose_nothing(results, who):
    assert (results[who].total, results[who].awaiting) == (6, {"part 1/why", "part2/essay"})


def test_repairs_are_noted(results):
    assert results["noisy"].record["notes"] == []
    assert [note.split(":")[0] for note in results["copied"].record["notes"]] == [
        "Copies of cells were dropped",
        "Missing cells were restored",
    ]


def test_doubts_go_to_a_person(results):
    assert "part 1/why" in results["elsewhere"].awaiting
    assert "part 1/cell-t2" in results["greedy"].awaiting
    assert "package absent" in results["broken"].record["exercises"]["part2/cell-b1"]["referral"]
    assert results["damaged"].state is State.UNREADABLE


def test_each_failure_has_its_true_cause(results):
    assert sorted(diagnoses(results["broken"])) == [
        "It uses another answer of yours, which raises NotImplementedError.",
        "This is not answered yet.",
        "Your answer needs the package absent, which the marking machine does not have, so a "
        "person was asked to look at it.",
    ]


def test_a_students_module_is_confined(results, confined):
    assert "marking does not allow" in diagnoses(results["peeking"])[0]
    assert "confinement" in results["peeking"].record["exercises"]["part2/cell-b1"]["referral"]


def test_the_autograde_button_marks_once_and_keeps_misnamed_work(root, results, tmp_path):
    shutil.copytree(root, tmp_path, dirs_exist_ok=True)
    ordinary.write_notebook(
        tmp_path / "source/other/other.ipynb", [cell("a", "1")], {"language": "R"}
    )
    folder = tmp_path / "submitted/noisy/week1"
    (folder / FIRST).rename(folder / "my work.ipynb")
    (folder / SECOND).rename(folder / "more work.ipynb")
    with open(tmp_path / "nbgrader_config.py", "a") as config:
        config.write("c.Autograde.exporter_class = 'courseware.plugin.AnyNotebook'\n")
    log = stock.run(tmp_path, "week1/noisy", "week1/damaged")
    after = results_in(tmp_path)
    assert (after["noisy"].total, after["noisy"].state) == (6, State.AWAITING)
    assert after["damaged"].state is State.UNREADABLE
    assert log.count("damaged is left to a person") == 1


def test_notebooks_are_told_apart(root):
    coursework = Course(root).coursework("week1")
    right, blank = (ordinary.answered(root, answers) for answers in (RIGHT, {}))
    other = ordinary.answered(root, RIGHT | {"why": "Or not."})

    def chosen(contents):
        sent = {k: encode(v) if isinstance(v, dict) else v for k, v in contents.items()}
        return gather(sent, coursework, [])

    assert chosen(right | {"copy.ipynb": other[FIRST]}).paths == [FIRST, SECOND]
    assert chosen(blank | {"copy.ipynb": right[FIRST]}).paths == ["copy.ipynb", SECOND]
    assert chosen({FIRST: right[SECOND], SECOND: right[FIRST]}).paths == [SECOND, FIRST]
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(f"week1/{FIRST}", encode(right[FIRST]))
        archive.writestr("week1/lib/mine.py", "x = 1")
    assert set(chosen({"all.zip": buffer.getvalue()}).files) == {"lib/mine.py", FIRST}
    with pytest.raises(Unmarkable, match="different notebooks for part 1.ipynb: a.ipynb, b.ipynb"):
        chosen({"a.ipynb": right[FIRST], "b.ipynb": other[FIRST]})


def test_every_kind_of_attached_picture_is_read():
    pictures = {"écran 1.webp": {"image/webp": "AAAA"}, "a": {"image/svg+xml": ["<svg", "/>"]}}
    cells = [cell("a", "", "markdown") | {"attachments": pictures | {"b": {"text/html": "x"}}}]
    [piece] = read_pieces("a.ipynb", json.dumps({"cells": cells}).encode())
    assert piece.attachments == {"écran 1.webp": "AAAA", "a": "PHN2Zy8+"}
