"""What students get: up to date, complete, true to the settings, and giving nothing away."""

import io
import json
import os
import re
import subprocess
import sys
import zipfile

import pytest

from courseware import build, files
from courseware.authoring import solutions
from courseware.course import Course
from courseware.model.coursework import Role
from courseware.model.statements import binds, reads
from demo import samples
from demo.samples import model_answers
from tests.notebooks.leaks import telling_lines
from tests.notebooks.test_last_step import signs
from tests.tiny import ROOT

COURSE = Course(ROOT)
STALE = "run `make generated`"
pytestmark = pytest.mark.parametrize(
    "coursework", [*map(COURSE.coursework, COURSE.names)], ids=COURSE.names
)


def released(coursework):
    return files.read_all(COURSE.release / coursework.name)


def on_any_python(contents):
    """A release records the Python that built it."""
    return {name: re.sub(rb'"python": "3\.\d+"', b"", data) for name, data in contents.items()}


def test_the_release_its_zip_and_the_solutions_are_up_to_date(coursework):
    old, new = map(on_any_python, [released(coursework), build.make_release(COURSE, coursework)])
    assert [name for name in {*old, *new} if old.get(name) != new.get(name)] == [], STALE
    zipped = (COURSE.release / f"{coursework.name}.zip").read_bytes()
    assert zipped == build.make_zip(coursework.name, released(coursework)), STALE
    assert solutions.is_current(COURSE, coursework), STALE


def test_nothing_is_given_away(coursework):
    contents = released(coursework)
    notebook = json.loads(contents.pop(f"{coursework.name}.ipynb"))
    assert not any(cell.get("outputs") or cell.get("attachments") for cell in notebook["cells"])
    tags = {tag for cell in notebook["cells"] for tag in cell["metadata"].get("tags", [])}
    assert tags == {"illustration", "raises-exception"}
    record = json.loads(contents.pop(f"checks/{coursework.name}.json"))
    assert [c["source"] for c in record.pop("cells")] == [
        "".join(c["source"]) for c in notebook["cells"]
    ]
    given = "\n".join(cell.source for cell in coursework.cells if cell.role is Role.GIVEN)
    assert all(text.strip() in given for text in record.pop("definitions"))
    contents["the rest of the record"] = str(record).encode()
    support = "".join(data.decode() for name, data in contents.items() if name[-4:] != ".csv")
    text = "\n".join("".join(cell["source"]) for cell in notebook["cells"])
    results = r"0\.0888|8\.88|0\.802|80\.2|0\.6537|1459|1460|\b970\b|60\.66|1386|1,?015|63\.4|1243"
    assert not re.search(rf"{results}|check\.hid|SOLUTION|MARK SCHEME", text)
    assert not re.search(results, support)

    for cell in coursework.cells:
        for line in telling_lines(cell.source, 45) - telling_lines(cell.released, 45):
            assert line not in support, cell.name
            if cell.role is not Role.TEST:  # a hidden case may be set up like a visible one
                assert line not in text or line in given, cell.name


def test_the_solutions_hold_no_hidden_test_or_scheme(coursework):
    text = (COURSE.solutions / coursework.name / f"{coursework.name}.ipynb").read_text("utf-8")
    assert not re.search(r"check\.hid|BEGIN |MARK SCHEME|\"execution\"|/tmp/", text)
    assert text.count('"image/png"') >= 4


def test_the_marks_and_limits_that_students_read_are_true(coursework):
    assert coursework.points == 100
    assert sum(e.points for e in coursework.exercises if e.by_person) == 15
    for exercise in coursework.exercises:
        statement = exercise.statement.source
        assert f"({exercise.points:g} mark" in statement
        if len(exercise.tests) > 1:
            shares = re.findall(r"([\d.]+) for", statement.partition("*Marks:")[2])
            assert list(map(float, shares)) == [test.points for test in exercise.tests]
        assert all("BEGIN HIDDEN TESTS" in test.source for test in exercise.tests)
    limits, cells = COURSE.settings.limits, {cell.id: cell.source for cell in coursework.cells}
    stated = [f"{limits.cell_seconds:g} seconds", f"{limits.call_seconds:g} seconds"]
    stated += [f"{limits.memory_mb / 1024:g} GB", f"{limits.scratch_mb} MB"]
    assert all(limit in cells["rules"] for limit in [*stated, f"{limits.output_characters:,} char"])
    shares = "you get {:.0%}, {:.0%} or {:.0%} of the marks".format(
        *COURSE.config.Examiner.slip_share
    )
    example = (ROOT / "courseware/example/source/example/example.ipynb").read_text("utf-8")
    assert shares in cells["rules"] and shares in example


def test_typical_inputs_earn_about_seven_tenths_of_a_function(coursework):
    for exercise in (exercise for exercise in coursework.exercises if exercise.is_function):
        typical = [test for test in exercise.tests if "typical=True" in test.source]
        assert exercise.main_test in typical
        assert 0.65 <= sum(test.points for test in typical) / exercise.points <= 0.75, exercise.id


def test_run_all_goes_past_every_answer_and_check(coursework):
    for exercise in coursework.exercises:
        for cell in [exercise.answer, *exercise.tests]:
            assert cell.cell_type != "code" or "raises-exception" in cell.metadata["tags"]


def test_a_mark_scheme_has_one_item_for_each_point(coursework):
    for exercise in (exercise for exercise in coursework.exercises if exercise.by_person):
        items = re.findall(r"(?m)^- \*\*(\d+):\*\* ", exercise.scheme.source)
        assert items == ["1"] * int(exercise.points)


def test_each_check_is_headed_and_folded(coursework):
    notebook = json.loads(build.make_release(COURSE, coursework)[f"{coursework.name}.ipynb"])
    cells = [cell for cell in notebook["cells"] if "@checks.criterion" in "".join(cell["source"])]
    assert len(cells) >= sum(len(exercise.tests) for exercise in coursework.exercises)
    assert all(cell["source"][0].startswith("# Check ") for cell in cells)
    folded = [c for c in notebook["cells"] if c["metadata"].get("jupyter", {}).get("source_hidden")]
    assert [cell for cell in folded if not cell["id"].startswith("time-")] == cells


def test_a_picture_that_needs_an_answer_is_guarded_and_names_the_right_exercise(coursework):
    titles = {name: e.title for e in coursework.exercises for name in binds(e.answer.source)}
    pictures = [c for c in coursework.cells if c.id.startswith("plot-")]
    for cell in pictures:
        named = dict(re.findall(r"(\w+)=(\d+)\b", cell.source.partition("checks.needs(")[2]))
        assert named.keys() == reads(cell.source) & titles.keys(), cell.id
        assert all(titles[name].startswith(f"Exercise {n}:") for name, n in named.items())
    assert pictures


@pytest.mark.parametrize(
    "wrong",
    [
        "np.mean(a >= b)",
        "np.mean(a <= b)",
        "np.mean(b > 0)",
        "np.mean(a > 0)",
        "(len(a) - 1) / len(a)",
        "1 - np.any(a != b) / len(a)",
        "np.mean(np.isin(a, b))",
        "np.mean(np.sort(a) == np.sort(b))",
        "np.sum(a[1:] == b[1:]) / len(a)",
        "np.sum(a[:-1] == b[:-1]) / len(a)",
        "np.argmax(a != b) / len(a)",
    ],
)
def test_no_wrong_accuracy_passes_at_home_by_chance(coursework, wrong):
    test = next(c for c in coursework.cells if c.name == "test_classification_accuracy").released
    answer = "import numpy as np\nclassification_accuracy = lambda a, b: {}\n"
    exec(answer.format("np.mean(a == b)") + test, {})
    with pytest.raises(AssertionError, match="Expected"):
        exec(answer.format(wrong) + test, {})


@pytest.mark.slow
def test_the_zip_and_its_last_step_work_on_their_own(coursework, tmp_path):
    data = build.make_zip(coursework.name, build.make_release(COURSE, coursework))
    zipfile.ZipFile(io.BytesIO(data)).extractall(tmp_path)
    functions = [exercise.id for exercise in coursework.exercises if exercise.is_function]
    answers = {name: model_answers(coursework)[name] for name in functions}
    files.write(tmp_path / "mine.ipynb", samples.encode(samples.notebook(coursework, answers)))
    for absent in ("nbgrader", "nbformat", "nbclient", "courseware", "scipy"):
        files.write(tmp_path / f"absent/{absent}.py", b"raise ImportError")
    ran = subprocess.run(
        [sys.executable, "-m", "checks", "../mine.ipynb"],
        cwd=tmp_path / coursework.name,
        env=os.environ | {"PYTHONPATH": str(tmp_path / "absent")},
        capture_output=True,
        text=True,
    )
    expected = "".join("✓" if e.is_function else "○" for e in coursework.exercises)
    assert (ran.returncode, signs(ran.stdout)) == (1, expected), ran.stdout + ran.stderr
