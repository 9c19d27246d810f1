"""The whole round trip on the real courseworks."""

import csv
import json
import subprocess
import sys
import zipfile

import pytest
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from courseware import files
from courseware.course import Course
from demo import samples
from demo.__main__ import committed_files, generated_folders
from tests.notebooks.leaks import leaks
from tests.notebooks.test_releases import on_any_python
from tests.tiny import ROOT

pytestmark = pytest.mark.slow


def portable(contents):
    """The files, less the outputs that depend on a machine's rounding and fonts."""
    contents = on_any_python({n: data for n, data in contents.items() if not n.endswith(".zip")})
    for name in [name for name in contents if name.endswith(".ipynb")]:
        contents[name] = notebook = json.loads(contents[name])
        for cell in notebook["cells"]:
            cell["outputs"] = sorted({o["output_type"] for o in cell.get("outputs", [])})
        for exercise in notebook["metadata"].get("courseware", {}).get("exercises", {}).values():
            exercise.pop("attempts", None)
            for verdict in exercise["verdicts"].values():
                del verdict["message"]
                verdict.pop("detail", None)
    return contents


def test_the_demo_gives_fair_marks_and_the_committed_folders(tmp_path):
    folder = tmp_path / "course"
    subprocess.run([sys.executable, "-m", "demo", "--folder", folder], cwd=ROOT, check=True)
    # Out of 20. The mistakes cost 6.15 and 6.85 of 100, and the hasty last answer 5 and 8.
    expected = {
        "coursework9": ["20.00", "17.77", "6.00", "20.00", "0.00", ""],
        "coursework10": ["20.00", "17.03", "3.20", "20.00", "0.00", ""],
    }
    for name, grades in expected.items():
        with open(folder / f"upload/{name}-grades.csv", encoding="utf-8-sig") as worksheet:
            assert [row["Grade"] for row in csv.DictReader(worksheet)] == list(filter(None, grades))
        with zipfile.ZipFile(folder / f"upload/{name}-feedback.zip") as archive:
            pages = [archive.read(page).decode() for page in archive.namelist()]
        assert len(pages) == 5
        coursework = Course(folder).coursework(name)
        for path in folder.glob(f"feedback/*/{name}/*.html"):
            (submitted,) = (folder / "submitted" / path.parts[-3] / name).glob("*.ipynb")
            pages.remove(page := path.read_text("utf-8"))
            assert leaks(page, coursework, submitted.read_bytes()) == []
        assert pages == [], "a page that goes to students was not searched"
    for committed, fresh in generated_folders(Course(folder)).items():
        old, new = map(
            portable, [files.read_all(ROOT / committed), committed_files(committed, fresh)]
        )
        stale = [name for name in {*old, *new} if old.get(name) != new.get(name)]
        assert stale == [], f"{committed} is stale: run `make generated`"


@pytest.mark.parametrize("name", ["coursework9", "coursework10"])
def test_the_guard_catches_any_planted_test_or_model_answer(name):
    coursework = Course(ROOT).coursework(name)
    blank = samples.encode(samples.notebook(coursework, {}))

    def caught(code):
        return leaks(highlight(code, PythonLexer(), HtmlFormatter()), coursework, blank)

    for exercise in coursework.exercises:
        assert caught(exercise.answer.source), exercise.id
        assert not exercise.tests or caught("\n".join(test.source for test in exercise.tests))
    assert not caught("\n".join(cell.released for cell in coursework.cells))


def test_an_unmodified_nbgrader_course_agrees(tmp_path, command):
    """Under nbgrader's defaults the test cells give the model everything and a blank nothing."""
    from nbgrader.api import Gradebook

    name, path = "coursework10", f"{command('')}:/usr/bin:/bin"
    coursework = Course(ROOT).coursework(name)
    files.write_all(tmp_path / "source" / name, files.read_all(ROOT / "source" / name))
    notebooks = {
        "model": samples.all_correct(coursework),
        "blank": samples.notebook(coursework, {}),
    }
    for student, notebook in notebooks.items():
        files.write(tmp_path / f"submitted/{student}/{name}/{name}.ipynb", samples.encode(notebook))
    environment = {"PATH": path, "HOME": str(tmp_path), "OPENBLAS_NUM_THREADS": "1"}
    for words in (["generate_assignment"], ["autograde", "--Execute.timeout=600"]):
        subprocess.run(
            [command("nbgrader"), *words, name], cwd=tmp_path, env=environment, check=True
        )
    with Gradebook(f"sqlite:///{tmp_path}/gradebook.db") as book:
        assert [book.find_submission(name, student).score for student in notebooks] == [85, 0]
