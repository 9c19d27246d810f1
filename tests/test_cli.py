import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from courseware import cli, files
from tests.tiny import ROOT


@pytest.mark.parametrize(
    ("words", "line"),
    [
        ("mark coursework99", "no coursework called 'coursework99'. This course has: tiny, other."),
        ("mark tiny", "There is nothing in submitted/"),
        ("collect tiny nowhere.zip", "nowhere.zip does not exist"),
        ("collect tiny nbgrader_config.py", "is not a whole zip file"),
        ("export tiny", "There are no submissions"),
        ("feedback tiny", "Nothing has been marked yet"),
        ("report source/tiny/", "Nothing has been marked yet"),
        ("init .", "already exists, so nothing was written"),
    ],
)
def test_a_mistake_gets_one_line(tiny, capsys, words, line):
    assert cli.main(words.split()) == 2
    said = capsys.readouterr().err
    assert line in said and said.count("\n") == 1


def test_the_wrong_folder(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert cli.main(["build"]) == 2 and "not a course" in capsys.readouterr().err


def test_only_an_unhandled_submission_is_a_failure(tiny, capsys):
    tiny.submit(tiny.notebook())
    assert cli.main(["mark", "tiny"]) == cli.main(["export", "tiny"]) == 0
    assert "Next: enter the remaining marks" in capsys.readouterr().out
    tiny.submit(b"", "s2", "\x1b[2Jessay.pdf")
    assert cli.main(["mark", "tiny"]) == cli.main(["export", "tiny"]) == 1
    assert "\x1b" not in capsys.readouterr().out


def test_an_error_passes_no_escape_code(tiny, capsys):
    assert cli.main(["collect", "tiny", "\x1b[2J.zip"]) == 2
    assert "?[2J.zip does not exist" in capsys.readouterr().err


@pytest.mark.slow
def test_a_closed_pipe_does_not_stop_marking(tiny, command):
    tiny.submit(tiny.notebook())
    reading, writing = os.pipe()
    os.close(reading)
    words = [command("courseware"), "mark", "tiny"]
    done = subprocess.run(words, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, b"")
    assert [result.total for result in tiny.results().values()] == [12]


@pytest.mark.slow
def test_a_wheel_works_in_an_inactive_environment_outside_the_checkout(tiny, tmp_path):
    """The dependencies are borrowed from this environment, so that nothing is downloaded."""
    pip = [sys.executable, "-m", "pip", "--quiet"]
    offline = ["--no-deps", "--no-index", "--no-build-isolation"]
    subprocess.run([*pip, "wheel", *offline, "--wheel-dir", tmp_path, ROOT], check=True)
    venv.create(home := tmp_path / "environment", symlinks=True)
    wheel = next(tmp_path.glob("courseware-*.whl"))
    subprocess.run([*pip, "--python", home / "bin/python", "install", *offline, wheel], check=True)
    packages = next(home.glob("lib/*/site-packages"))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    (home / "bin/alembic").symlink_to(Path(sysconfig.get_path("scripts"), "alembic"))

    def run(*words):
        environment = {"PATH": "/usr/bin:/bin", "HOME": str(Path.home())}
        return subprocess.check_output(
            [home / "bin/courseware", *words], env=environment, text=True
        )

    run("init", course := tmp_path / "new")
    for top in ("source", "data"):
        assert files.read_all(course / top) == files.read_all(ROOT / top)
    assert (course / "source/coursework9/helpers.py").resolve() == course / "source/helpers.py"
    assert (
        course / "source/coursework10/data/dataset.csv"
    ).resolve() == course / "data/dataset.csv"

    (tiny.root / "gradebook.db").unlink()
    answers = packages / "courseware/template/source/coursework9/coursework9.ipynb"
    tiny.submit(tiny.notebook(picture=f"print(len(open('{answers}').read()) > 0)"))
    run("build", "tiny")
    assert "12 / 19" in (said := run("mark", "tiny"))
    assert ("True" if "unconfined" in said else "PermissionError") in tiny.marked_text()
