"""The report, and the pack for an external examiner."""

import copy
import re
import shutil
from dataclasses import replace

import pytest

from courseware.errors import CourseError
from courseware.feedback import feedback
from courseware.marks.gradebook import open_gradebook
from courseware.marks.moderation import sample
from courseware.pages.tallies import topics_of
from courseware.report import report
from tests.lms.platform_files import edit_table, read_rows
from tests.pages.cohort import (
    ABS,
    BLANK,
    LATER,
    SLIP,
    override,
    report_of,
    tick_the_first_item,
    words,
)
from tests.reviewing.moderating import second_mark
from tests.tiny import Tiny

pytestmark = pytest.mark.slow


def test_the_report_leaves_out_what_awaits_a_person(tiny):
    tick_the_first_item(tiny, ABS)
    edit_table(tiny, ABS, penalty="1")
    text = report_of(tiny)
    assert "2 of 4 submissions are fully marked" in text and "2 that await a person" in text
    assert "after any late penalties and caps, the mean is 8," in text  # of 13 and 3
    topics = text.partition("What to teach again")[2].partition("Success by")[0]
    assert re.findall(r"Exercise (\d)", topics) == list("53214")
    assert "3.5 of 5 marks lost on average. 2 of 2 lost some. 2 more await a person" in topics
    assert "1 of 4 awaits a person, and 3 left it blank" in topics
    assert "1 Left it blank" in topics and re.search(r"slip.*\(1 of them\)", topics)


def test_the_report_follows_overrides_and_counts_missed_items(tiny):
    tiny.enter(SLIP, **{"test_double": 2, "test_double-negative": 1})
    for student in (ABS, LATER):
        tick_the_first_item(tiny, student)
    before = (tiny.root / "gradebook.db").read_bytes()
    text = report_of(tiny)
    assert "slip" not in text and "Gives an example (2 of them)" in text
    assert "0.25 of 3 marks lost on average. 1 of 4" in text and "(1 not marked yet) 40%" in text
    feedback(tiny.course, "tiny")
    assert (tiny.root / "gradebook.db").read_bytes() == before


def test_causes_add_up_to_those_who_lost_marks_and_are_not_split(marked):
    def failing(**words):
        result = replace(one, record=copy.deepcopy(one.record))
        for verdict in result.record["exercises"]["double"]["verdicts"].values():
            verdict.pop("cause", None)
            verdict.update(words)
        return result

    one = Tiny(marked).results()[SLIP]
    results = [failing(diagnosis=f"Cause {n}.") for n in range(7)]
    results += [failing(diagnosis="Cause 3. Ordinary inputs pass: it fails on ties.")]
    results += [failing(diagnosis="Cause 3. Any words at all.", cause="Cause 3.")]
    causes = [(text, cause.students) for (_, text), cause in topics_of(results)[0].causes]
    assert causes == [("Cause 3.", 3), *((f"Cause {n}.", 1) for n in (0, 1, 2, 4, 5, 6))]


def test_marks_that_are_out_of_date_are_called_that(tiny):
    tiny.configure("c.Examiner.call_seconds = 3")
    with pytest.raises(CourseError, match="No marks are up to date"):
        report(tiny.course, "tiny")


def test_the_report_exposes_a_test_that_everybody_fails(tiny, capsys):
    with open_gradebook(tiny.course) as gradebook:  # as if the test were wrong for all
        for result in tiny.results().values():
            verdicts = result.record["exercises"]["double"]["verdicts"]
            verdicts["test_double-negative"]["passed"] = False
            gradebook.put(f"marked/{gradebook.notebook(result.submission).id}", result.record)
        gradebook.commit()
    report(tiny.course, "tiny")
    doubts = capsys.readouterr().out.partition("may be faulty:\n")[2].splitlines()[:-1]
    assert doubts == ["  double (negative): All 4 who attempted it failed."]


def test_the_pack_has_the_evidence_and_nothing_that_names_a_student(tiny, tmp_path):
    override(tiny, ABS, "double", 2.5, "Zoë's method is right.")
    for student in (ABS, SLIP):
        tick_the_first_item(tiny, student, comment="Thin, Sam Blank says.")
    edit_table(tiny, ABS, late_by="2 days", penalty="waived", note="In hospital")
    edit_table(tiny, SLIP, penalty="cap 40%")
    with open_gradebook(tiny.course) as gradebook:
        sample.draw(gradebook, tiny.coursework)
        second_mark(gradebook, tiny.results()[ABS], "double", "Abbot?")
        gradebook.commit()
    before, pack = (tiny.root / "gradebook.db").read_bytes(), tmp_path / "pack"
    assert report(tiny.course, "tiny", pack)
    assert (tiny.root / "gradebook.db").read_bytes() == before

    codes = {row["Student"]: row["Code"] for row in read_rows(tiny.root / "reports/tiny-key.csv")}
    pages = {path: path.read_text("utf-8") for path in pack.rglob("*.html")}
    assert (pack / ".gitignore").exists()
    assert {p.stem for p in pages if p.parent != pack} == {codes[s] for s in (ABS, SLIP, BLANK)}
    for path, page in pages.items():
        secrets = r"(?i)zo[eë]\b|abbot|\bsam\b|moodle-|2600101|example\.inv|flat 9|hospital"
        assert not re.findall(secrets, f"{path.name} {page}")
        assert all((path.parent / link).is_file() for link in re.findall('href="([^"#]+)', page))
    assert len(re.findall('href="', pages[pack / "index.html"])) == 6
    text = {path.stem: words(page) for path, page in pages.items()}
    assert "model_only" in text["coursework"] and "Be kind" in text["coursework"]
    assert "[name]'s method is right. 2 2.5 / 3" in text["changes"]
    assert "penalty was waived" in text["changes"]
    assert f"{sum(tiny.results()[SLIP].scores.values()):g} 7.6" in text["changes"]
    assert "Marker B objected, and wrote: [name]?" in text["moderation"]
    assert "np.where(x < 0" in text[codes[ABS]] and "Thin, [name] says." in text[codes[ABS]]


def test_a_pack_replaces_only_an_earlier_pack(tiny):
    for folder, message in [(".", "key to the codes"), ("source", "something other")]:
        with pytest.raises(CourseError, match=message):
            report(tiny.course, "tiny", tiny.root / folder)
    report(tiny.course, "tiny", pack := tiny.root / "pack")
    first = set(pack.glob("work/*"))
    shutil.rmtree(tiny.root / "submitted" / ABS)
    report(tiny.course, "tiny", pack)
    assert len(first) == 4 and len(now := set(pack.glob("work/*"))) == 3 and now < first
