"""`init --empty`, and the links that a new coursework is given."""

import zipfile

import pytest

from courseware import cli, files, model_run
from courseware.authoring.linking import link_shared
from courseware.course import Course, checks_package
from courseware.errors import CourseError
from courseware.init import init
from courseware.marks.results import cohort
from demo import samples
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


RIGHT = {
    "affordable": "def affordable(rents, budget):\n    return 1 - np.mean(rents > budget)",
    "by_district": "by_district = flats.pivot_table(index='district').sort_values('rent')[::-1]",
    "ax": "ax = plt.plot(flats.area, flats.rent, 'o')\nplt.xlabel('m')\nplt.ylabel('r')",
}
WRONG = {
    "affordable": "def affordable(rents, budget):\n    return np.mean(rents < budget)",
    "by_district": "by_district = flats.groupby('district').max()",
    "ax": "ax = flats.plot.scatter('area', 'rent')\nax.plot([30, 100], [400, 1500])",
    "estimate_rent": "def estimate_rent(new):\n    print(new)\n    return 15 * new['area']",
}


@pytest.mark.slow
def test_the_examples_are_built_proved_and_marked(root, capsys, monkeypatch):
    course = Course(root)
    assert course.names == ["lesson", "example"] and not (root / "data").exists()
    assert cli.main(["build"]) == 0 and cli.main(["prove", "--allow-unconfined"]) == 0
    assert "2 right and 3 wrong in the bank" in capsys.readouterr().out
    released = b"".join(files.read_all(root / "release").values())
    held_out, mean = b"100.2", b"1212.5"
    assert not any(secret in released for secret in (b"sum-for-mean", b"BEGIN SOL", held_out, mean))

    monkeypatch.setattr(model_run, "run", None)  # marking uses what the build wrote out
    lesson = course.coursework("lesson")
    for student, answers in {"right": RIGHT, "wrong": WRONG}.items():
        notebook = samples.notebook(lesson, samples.model_answers(lesson) | answers)
        files.write(root / f"submitted/{student}/lesson/lesson.ipynb", samples.encode(notebook))
    assert cli.main(["mark", "lesson", "--allow-unconfined"]) == 0
    right, wrong = cohort(course, lesson)
    assert (right.total, wrong.total) == (8, 1.2)  # a mend of the comparison
    assert "test_ax" in wrong.awaiting and "test_ax" not in right.awaiting
    capsys.readouterr()
    cli.main(["feedback", "lesson"])
    cli.main(["explain", "lesson", "wrong"])
    page = (root / "feedback/wrong/lesson/held/lesson.html").read_bytes()
    told = capsys.readouterr().out.encode()
    assert b"at your row" in page
    assert all(secret in told and secret not in page for secret in (held_out, mean))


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


def test_a_coursework_with_its_own_checks_is_left_alone(root):
    files.write(root / "source/new/checks.py", b"import numpy")
    assert add(root, "import checks") == {"checks.py"}
    assert list(Course(root).coursework("new").files) == ["checks.py"]


def test_an_ordinary_assignment_is_left_alone(root):
    files.write(root / "source/tools.py", b"import checks")
    assert add(root, "import tools") == set()


@pytest.fixture(params=["1", "2"])
def old_copy(root, request):
    """A coursework that is linked to the course's own copy of `checks`."""
    stored = zipfile.ZipFile(tiny.ROOT / f"tests/promises/release-{request.param}.zip")
    paths = [name for name in stored.namelist() if name.startswith("course/source/tiny/check")]
    (root / "source/new").mkdir()
    for path in paths:
        name = path.rpartition("/")[2]
        files.write(root / "source" / name, stored.read(path).replace(b"\n", b"\r\n"))
        (root / "source/new" / name).symlink_to(f"../{name}")
    return root / "source/checks.py"


def test_an_untouched_copy_gives_way_to_the_package_and_changes_no_digest(root, old_copy):
    tiny.write_source(root, [tiny.cell("imports", "import checks", locked=True)], "new")
    (root / "release/new").mkdir(parents=True)
    before = Course(root).coursework("new")
    assert add(root, "import checks") == set() and not old_copy.exists()
    after = Course(root).coursework("new")
    assert before.files == after.files == checks_package.for_release([])
    assert before.digest == after.digest


def test_an_edited_copy_stops_the_build_and_is_kept(root, old_copy):
    old_copy.write_bytes(edited := old_copy.read_bytes() + b"def mine(): pass")
    with pytest.raises(CourseError, match=r"(?s)edited.*source/checks.py\nMove what you added"):
        add(root, "import checks")
    assert old_copy.read_bytes() == edited and (root / "source/new/check_rules.py").exists()


def test_a_newer_checks_reaches_the_release_and_not_the_digest(root, monkeypatch):
    before = Course(root).coursework("example")
    newer = checks_package.for_release([]) | {"checks/more.py": b""}
    monkeypatch.setattr(checks_package, "_current", lambda: newer)
    after = Course(root).coursework("example")
    assert "checks/more.py" in after.files and after.marking_digest == before.marking_digest


def test_a_linked_folder_is_unlinked(root):
    files.write_all(root / "source", checks_package.for_release(["torch"]))
    (root / "source/new").mkdir()
    (root / "source/new/checks").symlink_to("../checks")
    add(root, "import checks")
    assert list(root.glob("source/**/checks")) == []
