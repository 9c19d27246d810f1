"""What students get: up to date, complete, true to the settings, and giving nothing away."""

import io
import json
import re
import subprocess
import sys
import zipfile

import pytest

from courseware import build, files
from courseware.authoring import solutions
from courseware.course import Course
from courseware.model.coursework import Role
from demo.samples import model_answers
from tests.tiny import ROOT

COURSE = Course(ROOT)
STALE = "run `make generated`"
pytestmark = pytest.mark.parametrize(
    "coursework", [*map(COURSE.coursework, COURSE.names)], ids=COURSE.names
)


def released(coursework):
    return files.read_all(COURSE.release / coursework.name)


def test_the_release_its_zip_and_the_solutions_are_up_to_date(coursework):
    fresh = build.make_release(COURSE, coursework)
    assert [
        name
        for name in {*fresh, *released(coursework)}
        if fresh.get(name) != released(coursework).get(name)
    ] == [], STALE
    zipped = (COURSE.release / f"{coursework.name}.zip").read_bytes()
    assert zipped == build.make_zip(coursework.name, fresh), STALE
    assert solutions.is_current(COURSE, coursework), STALE


def test_nothing_is_given_away(coursework):
    contents = released(coursework)
    notebook = json.loads(contents.pop(f"{coursework.name}.ipynb"))
    assert not any(cell.get("outputs") or cell.get("attachments") for cell in notebook["cells"])
    tags = {tag for cell in notebook["cells"] for tag in cell["metadata"].get("tags", [])}
    assert tags == {"illustration", "raises-exception"}
    support = "".join(data.decode() for name, data in contents.items() if name[-4:] != ".csv")
    text = "\n".join("".join(cell["source"]) for cell in notebook["cells"])
    results = r"0\.0888|8\.88|0\.802|80\.2|0\.6537|1459|1460|\b970\b|60\.66|1386|1,?015|63\.4|1243"
    assert not re.search(rf"{results}|check\.hid|SOLUTION|MARK SCHEME", text)
    assert not re.search(results, support)

    def telling_lines(source):
        return {line.strip() for line in source.split("\n") if len(line.strip()) > 45}

    given = "\n".join(cell.source for cell in coursework.cells if cell.role is Role.GIVEN)
    for cell in coursework.cells:
        for line in telling_lines(cell.source) - telling_lines(cell.released):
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
    assert COURSE.settings.slip_share == 0.5 and "half of the marks that the edit" in cells["rules"]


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


def test_the_zip_works_on_its_own(coursework, tmp_path):
    data = (COURSE.release / f"{coursework.name}.zip").read_bytes()
    zipfile.ZipFile(io.BytesIO(data)).extractall(tmp_path)
    first = next(exercise for exercise in coursework.exercises if exercise.tests)
    cells = [cell.released for cell in coursework.cells if cell.role is Role.GIVEN]
    cells += [model_answers(coursework)[first.id], first.tests[0].released]
    absent = "import sys; sys.modules.update(dict.fromkeys(['nbgrader', 'courseware', 'scipy']))"
    script = "\n".join([absent, *cells])
    ran = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path / coursework.name, capture_output=True
    )
    assert "Hidden cases follow at marking" in ran.stdout.decode(), ran.stderr.decode()
