import csv
import io
import tarfile
import zipfile

import pytest

from courseware import files
from courseware.collect import collect
from courseware.errors import CourseError
from courseware.lms.downloads import parse_entry
from courseware.marks.results import State
from courseware.submissions import archives
from demo.samples import encode
from tests.tiny import FULL, automatic, zipped

ANA = "Ana Ó'Néill_7_assignsubmission_file/"
OTHER = "def double(x):\n    return x + x"


def run(tiny, entries):
    handled = collect(tiny.course, "tiny", zipped(tiny.root / "download.zip", entries))
    with open(tiny.root / "reports/tiny-collected.csv", encoding="utf-8-sig") as log:
        return handled, {row["Entry"]: row for row in csv.DictReader(log)}


def in_zip(entries):
    return zipped(io.BytesIO(), entries).getvalue()


def in_tar(name, data, kind=tarfile.REGTYPE):
    buffer, member = io.BytesIO(), tarfile.TarInfo(name)
    member.size, member.type = len(data), kind
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("entry", "student", "name", "path"),
    [
        ("A B_47_assignsubmission_file/w.ipynb", "moodle-47", "A B", "w.ipynb"),
        ("A B_47_assignsubmission_file_/x/w.ipynb", "moodle-47", "A B", "x/w.ipynb"),
        ("王 芳_47_assignsubmission_file_my_1_2_w.ipynb", "moodle-47", "王 芳", "my_1_2_w.ipynb"),
        ("all/ab12_A B_47_assignsubmission_file/w", "moodle-47", "ab12_A B", "w"),
        (
            "A_1_assignsubmission_file/B_2_assignsubmission_file/w",
            "moodle-1",
            "A",
            "B_2_assignsubmission_file/w",
        ),
        ("Participant_47_assignsubmission_onlinetext/t.html", "moodle-47", "Participant", None),
        ("lima_ana_90_555_w_1_2_x.ipynb", "canvas-90", "lima_ana", "w_1_2_x.ipynb"),
        ("иванов_LATE_90_555_w.ipynb", "canvas-90", "иванов", "w.ipynb"),
        ("LATE_anon_Ab3xZ_555_w.ipynb", "canvas-anon-Ab3xZ", "anon", "w.ipynb"),
        ("lima_90_text.html", "canvas-90", "lima", None),
    ],
)
def test_every_layout(entry, student, name, path):
    upload = parse_entry(entry)
    assert (upload.student, upload.name, upload.path) == (student, name, path)
    assert upload.late == ("LATE" in entry)


@pytest.mark.slow
def test_every_entry_is_accounted_for_and_namesakes_stay_apart(tiny):
    right, release = encode(tiny.notebook()), (tiny.root / "release/tiny.zip").read_bytes()
    entries = {
        ANA + "work/final.ipynb": right,
        ANA + "work/.ipynb_checkpoints/final-checkpoint.ipynb": tiny.notebook(double=OTHER),
        ANA + "tiny.zip": release,
        ANA + "timestamp.txt": "2001-01-01",
        ANA + ".DS_Store": "",
        "Ana Ó'Néill_8_assignsubmission_file_a.zip": in_zip({"b.tgz": in_tar("c.ipynb", right)}),
        "=Bo_9_assignsubmission_file/answers.pdf": "%PDF",
        "Cy_10_assignsubmission_onlinetext/onlinetext.html": "I emailed it.",
        "Default group_assignsubmission_file/tiny.ipynb": right,
    }
    handled, log = run(tiny, entries)
    outcomes = [log[entry.replace("=", "'=")]["Outcome"] for entry in entries]
    assert outcomes == ["collected", *["ignored"] * 4, "collected", *["needs attention"] * 3]
    assert not handled and not (tiny.root / "submitted/moodle-7/tiny/timestamp.txt").exists()
    assert (tiny.root / "submitted/moodle-8/tiny/tiny.ipynb").read_bytes() == right
    tiny.mark()
    results = tiny.results()
    assert automatic(results["moodle-7"]) == automatic(results["moodle-8"]) == FULL
    assert results["moodle-7"].record["notes"] == ["The notebook marked was work/final.ipynb."]
    assert results["moodle-9"].state is results["moodle-10"].state is State.UNREADABLE


def test_a_later_download_adds_and_updates_and_loses_nothing(tiny):
    first, second = encode(tiny.notebook()), encode(tiny.notebook(double=OTHER))
    run(tiny, {ANA + "a.ipynb": first, "B_8_assignsubmission_file/a.ipynb": first})
    assert run(tiny, {ANA + "b.ipynb": second, "C_9_assignsubmission_file/a.ipynb": first})[0]
    stored = files.read_all(tiny.root / "submitted")
    assert stored["moodle-7/tiny/tiny.ipynb"] == second
    assert stored["moodle-7/earlier/tiny-1/upload/a.ipynb"] == first
    assert tiny.course.students(tiny.coursework) == ["moodle-7", "moodle-8", "moodle-9"]


@pytest.mark.slow
def test_a_persons_choice_settles_an_ambiguity_for_good(tiny):
    entries = {ANA + "a.ipynb": tiny.notebook(), ANA + "A.ipynb": tiny.notebook(double=OTHER)}
    handled, log = run(tiny, entries)
    assert not handled and "2 different notebooks" in log[ANA + "a.ipynb"]["Reason"]
    tiny.submit(tiny.notebook(), "moodle-7")
    assert run(tiny, entries)[0]
    tiny.mark()
    assert automatic(tiny.results()["moodle-7"]) == FULL


def link():
    entry = zipfile.ZipInfo(ANA + "tiny.ipynb")
    entry.external_attr = 0o120777 << 16
    return {entry: "../../../source/tiny/tiny.ipynb"}


@pytest.mark.parametrize(
    ("hostile", "cause"),
    [
        (lambda: {ANA + "../../../escaped": "x"}, "leads outside"),
        (lambda: {ANA + "a.zip": in_zip({"/escaped": "x"})}, "leads outside"),
        (lambda: {ANA + "a.zip": in_zip({"..\\escaped": "x"})}, "leads outside"),
        (link, "is a link"),
        (lambda: {ANA + "a.tgz": in_tar("a", b"", tarfile.SYMTYPE)}, "is a link"),
        (lambda: {ANA + "big": bytes(2**21)}, "larger than 1 MB"),
        (lambda: {ANA + "a.zip": in_zip({"big": bytes(2**21)})}, "larger than 1 MB"),
        (lambda: {ANA + "a.tgz": in_tar("big", bytes(2**21))}, "larger than 1 MB"),
        (lambda: {ANA + "a.zip": in_zip(dict.fromkeys(map(str, range(5001)), ""))}, "5000 files"),
        (
            lambda: {ANA + "a": in_zip({"b": in_zip({"c": in_zip({"d": in_zip({"e": ""})})})})},
            "nested",
        ),
        (lambda: {ANA + "a.zip": in_zip({"a": "text"})[:-30]}, "damaged"),
        (lambda: {ANA + "x" * 300: ""}, "too long"),
        (lambda: {ANA + "a.ipynb": "[" * 100_000}, "damaged"),
        (lambda: {ANA + "a.ipynb": {"cells": [{}] * 2001}}, "more than 2000 cells"),
        (lambda: {ANA + "a.ipynb": {"cells": [7]}}, "not in the notebook format"),
    ],
)
def test_a_hostile_upload_is_refused_and_the_others_go_on(tiny, hostile, cause, monkeypatch):
    monkeypatch.setattr(archives, "MAX_MB", 1)
    handled, log = run(tiny, {**hostile(), "B_8_assignsubmission_file/a.ipynb": tiny.notebook()})
    refused, collected = log.values()
    assert (handled, refused["Outcome"]) == (False, "needs attention") and cause in refused[
        "Reason"
    ]
    assert collected["Outcome"] == "collected" and not list(tiny.root.parent.rglob("escaped"))


def test_a_zip_from_elsewhere_is_named_as_such(tiny):
    with pytest.raises(CourseError, match="named as Moodle or Canvas"):
        run(tiny, {"notes.txt": ""})


def test_the_copy_of_a_large_notebook_is_not_counted_twice(tiny, monkeypatch):
    monkeypatch.setattr(archives, "MAX_MB", 1)
    large = encode(tiny.notebook()) + b" " * (2**19 + 1)
    handled, log = run(tiny, {ANA + "a.ipynb": large})
    assert handled and log[ANA + "a.ipynb"]["Outcome"] == "collected"
