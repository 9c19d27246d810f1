"""`init --empty`, and the links that a new coursework is given."""

import shutil
import zipfile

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
    assert (root / "source/new/checks/rules.py").readlink().as_posix() == "../../checks/rules.py"


def test_a_coursework_with_its_own_checks_is_left_alone(root):
    files.write(root / "source/new/checks.py", b"import numpy")
    assert add(root, "import checks") == {"checks.py"}


def test_an_ordinary_assignment_is_left_alone(root):
    files.write(root / "source/tools.py", b"import checks")
    assert add(root, "import tools") == set()


@pytest.fixture
def old_files(root):
    """A coursework as version 2 linked it, in a course that now has the package too."""
    stored = zipfile.ZipFile(tiny.ROOT / "tests/promises/release-2.zip")
    paths = [name for name in stored.namelist() if name.startswith("course/source/tiny/check")]
    (root / "source/new").mkdir()
    for path in paths:
        name = path.rpartition("/")[2]
        files.write(root / "source" / name, stored.read(path))
        (root / "source/new" / name).symlink_to(f"../{name}")
    assert len(paths) == 9
    return set(files.read_all(root / "source/new"))


def package(root):
    return set(files.read_all(root / "source/example")) - {"example.ipynb"}


def test_a_coursework_keeps_its_nine_files_and_a_new_one_gets_the_package(root, old_files):
    assert add(root, "import checks") == old_files
    assert add(root, "import checks", "newer") == package(root)


def test_a_course_with_only_the_nine_files_links_those(root, old_files):
    shutil.rmtree(root / "source/checks")
    assert add(root, "import checks", "newer") == old_files | {"START-HERE.md", "requirements.txt"}


def test_a_new_source_copied_over_an_old_one_releases_only_the_package(root, old_files):
    wanted = package(root)
    ignore = shutil.ignore_patterns("*.ipynb")
    shutil.copytree(root / "source/example", root / "source/new", True, ignore, dirs_exist_ok=True)
    assert add(root, "import checks") == wanted


def test_links_to_the_nine_files_become_the_package_once_those_have_gone(root, old_files):
    for name in old_files:
        (root / "source" / name).unlink()
    assert add(root, "import checks") == package(root)


def test_a_linked_folder_is_linked_file_by_file_and_follows_the_package(root):
    (root / "source/new").mkdir()
    (root / "source/new/checks").symlink_to("../checks")
    assert add(root, "import checks") == package(root)
    (root / "source/checks/tables.py").rename(root / "source/checks/frames.py")
    assert {"checks/tables.py", "checks/frames.py"} & add(root, "import checks") == {
        "checks/frames.py"
    }
