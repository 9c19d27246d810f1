import json
import subprocess
import sys
import zipfile
from pathlib import Path

import nbclient
import nbformat
import pytest

from courseware import cli, files
from courseware.course import Course
from courseware.marks.gradebook import open_gradebook
from courseware.marks.results import State
from courseware.reviewing.desk import Desk
from tests.promises.test_release_1 import graded_rows, rows
from tests.tiny import ROOT, Tiny

STORED = zipfile.ZipFile(Path(__file__).with_name("release-2.zip"))
TOTALS = dict(zip((f"moodle-{n}" for n in range(1, 7)), [17, 13.5, 10.1, 8, 12, 13.5]))
pytestmark = pytest.mark.slow


@pytest.fixture
def root(tmp_path, monkeypatch):
    STORED.extractall(tmp_path)
    monkeypatch.chdir(tmp_path / "course")
    return tmp_path / "course"


def unmended(totals):
    return {student: total for student, total in totals.items() if student != "moodle-2"}


def test_the_stored_course_keeps_its_totals_ticks_links_and_slips(root, capsys):
    tiny, expected = Tiny(root), graded_rows(STORED.read("course/upload/grades.csv"))
    Course(root)  # which migrates it
    gradebook = (root / "gradebook.db").read_bytes()
    assert cli.main(["report", "tiny"]) == cli.main(["feedback", "tiny"]) == 0
    assert (root / "gradebook.db").read_bytes() == gradebook, "reading marks wrote something"

    for words in ["explain tiny Slip", "build", "mark tiny", "mark tiny --force"]:
        assert cli.main(words.split()) == 0
        capsys.readouterr()
        assert (
            cli.main("export tiny --worksheet grades.csv --out again --not-uploaded".split()) == 0
        )
        assert "not exported before" not in capsys.readouterr().out
        results, exported = tiny.results(), graded_rows((root / "again/grades.csv").read_bytes())
        totals = {student: result.total for student, result in results.items()}
        slip = results["moodle-2"].record["exercises"]["double"]["slip"]
        if words.startswith("mark"):  # which prices a mend by today's rule
            assert unmended(totals) == unmended(TOTALS) and slip["marks"] > 0
        else:
            assert (exported, totals, slip["marks"]) == (expected, TOTALS, 1.5)
        assert {result.state for result in results.values()} == {State.COMPLETE}
        assert [tick.earned for tick in results["moodle-3"].ticks["why"]] == [False, True]
        assert slip["after"].strip() == "return 2 * x"
    with open_gradebook(tiny.course) as gradebook:
        assert Desk(gradebook, "tiny").links == json.loads(STORED.read("links.json"))


def test_a_program_written_against_it_still_runs(root):
    subprocess.run([sys.executable, Path(__file__).with_name("release_2_program.py")], check=True)
    totals = {student: float(total) for student, total in rows((root / "totals.csv").read_bytes())}
    assert unmended(totals) == unmended(TOTALS) | {"moodle-4": 10}


@pytest.mark.parametrize(
    ("release", "name", "unzipped_over"),
    [(2, "coursework9", True), (2, "coursework10", False), (3, "coursework9", True)],
)
def test_a_half_done_notebook_runs_beside_the_new_checks(release, name, unzipped_over, tmp_path):
    zipfile.ZipFile(Path(__file__).with_name(f"release-{release}.zip")).extractall(tmp_path)
    folder = tmp_path / "half-done" / name
    notebook = nbformat.read(folder / f"{name}.ipynb", as_version=4)
    for path in [] if unzipped_over else list(folder.glob("*.py")):
        path.unlink()
    released = files.read_all(ROOT / "release" / name)
    files.write_all(
        folder, {path: data for path, data in released.items() if path != f"{name}.ipynb"}
    )
    notebook.cells = [c for c in notebook.cells if "pairplot" not in c.source]  # slow, and given
    nbclient.execute(notebook, cwd=folder, timeout=600, allow_errors=True)
    tests = [cell for cell in notebook.cells if cell.id.startswith("test_")]
    passed = {
        cell.id.removeprefix("test_").partition("-")[0]
        for cell in tests
        if all(output.output_type != "error" for output in cell.outputs)
    }
    answered = [exercise.id for exercise in Course(ROOT).coursework(name).exercises[:4]]
    assert passed == set(answered)
    summary = "".join(output.text for output in notebook.cells[-1].outputs)
    assert summary.count("✓") == 4
