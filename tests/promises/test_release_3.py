import json
import zipfile
from pathlib import Path

import pytest

from courseware import cli
from courseware.marks import moderation, sittings
from courseware.marks.gradebook import open_gradebook
from courseware.marks.moderation.comparing import Lapse
from courseware.marks.results import State, cohort
from courseware.reviewing.desk import Desk
from tests.promises.test_release_1 import rows
from tests.tiny import Tiny

STORED = zipfile.ZipFile(Path(__file__).with_name("release-3.zip"))
TOTALS = {"moodle-1": 17, "moodle-2": 14.26, "moodle-3": 13.1, "moodle-4": 7.6, "moodle-5": 5}


@pytest.fixture
def tiny(tmp_path, monkeypatch):
    STORED.extractall(tmp_path)
    monkeypatch.chdir(tmp_path / "course")
    return Tiny(tmp_path / "course")


def totals(course, name):
    results = list(cohort(course, course.coursework(name)))
    assert {result.state for result in results} == {State.COMPLETE}
    return {result.submission.student: round(result.total, 2) for result in results}


def grades(data):
    return {row[0]: row[4] for row in rows(data) if row[4]}


def test_its_marks_are_exported_with_no_build_and_no_marking(tiny, capsys):
    assert totals(tiny.course, "tiny") == TOTALS
    assert cli.main("export tiny --worksheet grades.csv --out again".split()) == 0
    assert cli.main("export week1 --out again".split()) == 0
    assert grades(Path("again/grades.csv").read_bytes()) == grades(
        STORED.read("course/upload/grades.csv")
    )
    assert Path("again/week1-marks.csv").read_bytes() == STORED.read(
        "course/upload/week1-marks.csv"
    )
    assert "not exported before" not in capsys.readouterr().out
    assert not list(tiny.root.glob("upload/*OUT-OF-DATE*"))


def test_its_ticks_second_marks_sittings_and_links_are_whole(tiny):
    results = tiny.results()
    assert [tick.earned for tick in results["moodle-3"].ticks["why"]] == [False, True, True]
    assert results["moodle-5"].comments["why"] == "Marked from the PDF."
    with open_gradebook(tiny.course) as gradebook:
        desk = Desk(gradebook, "tiny")
        links = {"links": desk.links, "moderators": desk.moderators}
        assert links == json.loads(STORED.read("links.json"))
        record = moderation.read(gradebook, desk.coursework)
        (first_sitting,) = sittings.earlier(results["moodle-4"].submission, gradebook)
    differences = {comparison.student: comparison for comparison in record.differences}
    (mark,), resat = differences["moodle-2"].marks, differences["moodle-4"]
    assert (mark["first"], mark["entry"]["score"], mark["points"]) == (2, 4, 5)
    assert differences["moodle-2"].settlement["reason"] == "It is there."
    assert (resat.lapse, resat.settlement["reason"]) == (
        Lapse.RESAT,
        "The first sitting's settlement.",
    )
    assert len(record.comparisons) == 6 and record.due - record.waiting == 5
    assert "It also took every fail" in record.rule
    assert first_sitting["total"] == 11.5 and not record.unsettled


def test_its_archive_answers_an_appeal(tiny, monkeypatch, capsys):
    monkeypatch.chdir("archive/2025")
    assert cli.main("explain tiny moodle-1".split()) == 0
    assert "Last year's comment." in capsys.readouterr().out
    assert totals(Tiny(Path.cwd()).course, "tiny") == {"moodle-1": 15}


@pytest.mark.slow
def test_it_builds_and_is_marked_again(tiny):
    for words in ["build", "mark tiny", "mark week1"]:
        assert cli.main(words.split()) == 0
        now = totals(tiny.course, "tiny")
        assert now | {"moodle-2": TOTALS["moodle-2"]} == TOTALS  # whose mend may be priced anew
        assert totals(tiny.course, "week1") == {"ada": 12, "ben": 7}
