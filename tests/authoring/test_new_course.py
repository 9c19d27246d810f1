"""`init --empty`, and the links that a new coursework is given."""

import shutil

import pytest

from courseware import cli, files
from courseware.authoring.linking import link_shared
from courseware.course import Course
from courseware.init import init
from tests import tiny


@pytest.fixture
def root(tmp_path, monkeypatch):
    init(tmp_path, empty=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def add(root, code, name="new"):
    tiny.write_source(root, [tiny.cell("imports", code, locked=True)], name)
    link_shared(Course(root))
    return set(files.read_all(root / "source" / name)) - {f"{name}.ipynb"}


@pytest.mark.slow
def test_the_example_builds_and_is_proved(root, capsys):
    assert Course(root).names == ["example"] and not (root / "data").exists()
    assert cli.main(["build"]) == 0 and cli.main(["prove", "--allow-unconfined"]) == 0
    assert "2 right and 3 wrong in the bank" in capsys.readouterr().out
    released = files.read_all(root / "release/example").values()
    assert not any(b"sum-for-mean" in data or b"BEGIN SOLUTION" in data for data in released)


def test_the_full_course_comes_with_its_proof_and_needs_no_links(tmp_path):
    init(tmp_path)
    assert files.read_all(tmp_path / "proof") == files.read_all(tiny.ROOT / "proof")
    link_shared(Course(tmp_path))
    assert files.read_all(tmp_path / "source") == files.read_all(tiny.ROOT / "source")


def test_a_new_coursework_is_linked_to_what_it_needs(root):
    example = set(files.read_all(root / "source/example")) - {"example.ipynb"}
    files.write_all(root / "data", {"a.csv": b"1", "b.csv": b"2", "secret.csv": b"3"})
    files.write_all(root / "source", {"tools.py": b"FILE = DATA / 'a.csv'", "unused.py": b""})
    linked = add(root, "import checks, tools\nopen('data/b.csv')")
    assert linked == example | {"tools.py", "data/a.csv", "data/b.csv"}
    assert (root / "source/new/data/a.csv").readlink().as_posix() == "../../../data/a.csv"
    assert (root / "source/new/checks.py").resolve() == root / "source/checks.py"


def test_a_coursework_with_its_own_checks_is_left_alone(root):
    files.write(root / "source/new/checks.py", b"import numpy")
    assert add(root, "import checks") == {"checks.py"}


def test_an_ordinary_assignment_is_left_alone(root):
    shutil.copy(root / "source/checks.py", root / "source/tools.py")
    assert add(root, "import tools") == set()
