import shutil
import signal
import subprocess
import sys

import pytest

from courseware import files
from courseware.collect import collect
from courseware.export import export
from courseware.feedback import feedback
from courseware.lms import past_exports
from tests.lms.platform_files import (
    WHEN,
    by_number,
    keep_only,
    person,
    read_rows,
    said,
    send_out,
    write_rows,
)
from tests.tiny import zipped

pytestmark = pytest.mark.slow
ORIGINAL = [person(key) for key in (1, 2, 3)]
FRESH = [person(key, graded=WHEN) for key in (1, 2, 3)]
FULL_ONCE_A_ZIP_OPENS = """
import resource, zipfile
def enter(archive):
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
    return archive
zipfile.ZipFile.__enter__ = enter
"""


@pytest.fixture
def stored(stored):
    keep_only(stored, 1, 2, 3, 8)
    return stored


def names_in(tiny, folder):
    return sorted(path.name for path in (tiny.root / folder).glob("[!.]*"))


def test_a_correction_waits_for_a_fresh_worksheet(stored, capsys):
    send_out(stored, ORIGINAL)
    send_out(stored, ORIGINAL)
    assert "Changed since" not in (out := said(capsys)) and "fresh worksheet" not in out

    stored.enter("moodle-1", why=2)
    stored.enter("moodle-2", comment="Clearer than I first thought.")
    for _ in range(2):  # for as long as it is given
        assert send_out(stored, ORIGINAL)[0] == "" and list(by_number(stored)) == ["2", "3"]
        out = said(capsys)
        assert "add --not-uploaded): Participant 1 " in out and not stored.handled
    assert send_out(stored, ORIGINAL, not_uploaded=True)[0] == "16.00"
    assert "(moodle-1): 19 to 16" in (out := said(capsys)) and "modified more recently" in out

    send_out(stored, FRESH, name="fresh.csv")
    assert names_in(stored, "out") == ["fresh.csv", "grades.csv.out-of-date", "tiny-feedback.zip"]
    assert "fresh worksheet" not in said(capsys)
    stored.enter("moodle-1", why=5)  # back as it was, but Moodle may hold the 16
    send_out(stored, ORIGINAL)
    assert "download a fresh worksheet" in said(capsys)


def test_nothing_out_of_date_looks_current(stored, capsys):
    send_out(stored, ORIGINAL, out="first")
    send_out(stored, ORIGINAL)
    stored.submit(stored.notebook(double=None), "moodle-1")
    past_exports.flag_outdated(stored.course, stored.coursework, stored.results().values())
    assert "grades.csv" not in names_in(stored, "out")
    assert "tiny-OUT-OF-DATE.txt" in names_in(stored, "out")

    send_out(stored, FRESH, name="fresh.csv")
    assert "(moodle-1): was 19, and is held this time" in said(capsys)
    assert names_in(stored, "out") == ["fresh.csv", "grades.csv.out-of-date", "tiny-feedback.zip"]
    assert names_in(stored, "first") == [
        "grades.csv.out-of-date",
        "tiny-OUT-OF-DATE.txt",
        "tiny-feedback.zip.out-of-date",
    ]
    assert list(by_number(stored)) == ["2", "3"]
    assert not list(stored.root.glob("feedback/moodle-1/tiny/*.html"))


@pytest.mark.parametrize(
    "command", [lambda tiny: feedback(tiny.course, "tiny"), lambda tiny: send_out(tiny, FRESH)]
)
def test_a_deleted_submission_loses_its_page(stored, command, capsys):
    send_out(stored, ORIGINAL)
    theirs = stored.root / "feedback/last-year/tiny/tiny.html"
    files.write(theirs, b"<title>A page that nbgrader made</title>")
    shutil.rmtree(stored.root / "submitted/moodle-1")
    command(stored)
    out = said(capsys)
    assert "pages have been removed: moodle-1" in out and "last-year" not in out
    assert not list(stored.root.glob("feedback/moodle-1/tiny/*.html"))
    assert theirs.exists() and (stored.root / "feedback/moodle-2/tiny/tiny.html").exists()


def test_a_deleted_submission_is_a_change_once(stored, capsys):
    send_out(stored, ORIGINAL)
    shutil.rmtree(stored.root / "submitted/moodle-1")
    send_out(stored, FRESH)
    assert "moodle-1: was 19, and has no submission now" in said(capsys)
    send_out(stored, FRESH)
    assert "no submission now" not in said(capsys)


def test_emailed_work_is_exported_though_moodle_has_no_submission(stored):
    assert send_out(stored, [person(8, status="No submission")]) == ["13.00"]
    assert list(by_number(stored)) == ["8"]


def run(tiny, arguments, before=""):
    code = f"import os, sys\n{before}\nfrom courseware import cli\nsys.exit(cli.main())"
    command = [sys.executable, "-c", code, *arguments.split()]
    return subprocess.run(command, cwd=tiny.root, capture_output=True, text=True)


def hidden(tiny):
    return [path.name for path in tiny.root.rglob(f"{files.PARTIAL}*")]


def test_a_kill_leaves_no_half_file_in_view_and_the_next_run_tidies_up(stored):
    write_rows(stored.root / "grades.csv", ORIGINAL)
    die = "import zipfile\nzipfile.ZipFile.writestr = lambda *_: os.kill(os.getpid(), 9)"
    assert run(stored, "export tiny --worksheet grades.csv", die).returncode == -signal.SIGKILL
    assert hidden(stored) and not list(stored.root.glob("upload/*.zip"))
    send_out(stored, ORIGINAL, out="upload")
    assert not hidden(stored)

    download = zipped(
        stored.root / "new.zip", {"S_9_assignsubmission_file/a.ipynb": stored.notebook()}
    )
    die = "os.replace = lambda *_, **__: os.kill(os.getpid(), 9)"
    assert run(stored, "collect tiny new.zip", die).returncode == -signal.SIGKILL
    assert "moodle-9" not in stored.results()
    assert collect(stored.course, "tiny", download) and not hidden(stored)


@pytest.mark.parametrize("arguments", ["collect tiny new.zip", "export tiny"])
def test_no_room_is_a_fault_of_the_machine(stored, arguments):
    zipped(stored.root / "new.zip", {"S_9_assignsubmission_file/a.ipynb": stored.notebook()})
    done = run(stored, arguments, FULL_ONCE_A_ZIP_OPENS)
    assert done.returncode == 3 and len(done.stderr.splitlines()) == 1
    assert "File too large" in done.stderr and "tiny" in done.stderr
    assert not hidden(stored) and not list(stored.root.glob("submitted/moodle-9/*"))


def test_a_grade_changed_in_moodle_is_left_alone_unless_overwritten(stored, capsys):
    first = send_out(stored, ORIGINAL)
    stored.enter("moodle-1", why=2)
    fresh = [person(1, graded=WHEN, grade=first[0]), person(2, graded=WHEN, grade="17.00")]
    assert send_out(stored, fresh) == ["16.00", ""] and list(by_number(stored)) == ["1"]
    assert not stored.handled and f"Participant 2: 17.00 there, {first[1]} here" in said(capsys)
    assert send_out(stored, fresh, overwrite=True) == ["16.00", first[1]]


def test_our_own_grade_is_known_however_it_is_shown(stored):
    export(stored.course, "tiny", stored.root / "plain")  # and 19 was then typed into Moodle
    stored.enter("moodle-1", why=2)
    send_out(stored, [person(1) | {"Maximum Grade": "100"}])
    stored.enter("moodle-1", why=3)
    for shown, maximum in [("84,210", "100,000"), ("84", "100"), ("100.0", "100.0")]:
        assert send_out(stored, [person(1, grade=shown) | {"Maximum Grade": maximum}]) == ["89.47"]
    assert send_out(stored, [person(1, grade="84") | {"Maximum Grade": "100.00"}]) == [""]


def test_a_fresh_worksheet_is_not_called_stale_when_a_second_student_is_corrected(stored, capsys):
    grades = send_out(stored, ORIGINAL)
    fresh = [person(n, graded=WHEN, grade=grade) for n, grade in enumerate(grades, start=1)]
    stored.enter("moodle-1", why=2)
    fresh[0] = person(1, graded="Tuesday, 3 March 2026, 9:00 AM", grade=send_out(stored, fresh)[0])
    stored.enter("moodle-2", why=1)
    stored.enter("moodle-3", comment="A new page makes Moodle's record newer too.")
    send_out(stored, fresh)
    assert "fresh worksheet" not in said(capsys)
    stored.enter("moodle-2", why=2)
    stored.configure("c.LateSubmissionPlugin.penalty_method = 'none'")
    assert send_out(stored, fresh) == ["16.00", "", ""]


@pytest.mark.parametrize("between", ["<br>", "", " ", "\n"])
def test_a_markers_comment_outlasts_our_line(stored, between):
    theirs, ours = (
        "Mark for style: good. See me about Q3.",
        "Mark for tiny: {}. See the feedback file.",
    )
    old = ours.format("7.6 out of 19, after a late penalty of 1.5, capped at 7.6")
    send_out(stored, [person(1, comment=between.join([theirs, old, "And Q4."]))])
    comment = read_rows(stored.root / "out/grades.csv")[0]["Feedback comments"]
    assert comment == f"{theirs} And Q4.<br>{ours.format('19 out of 19')}"
