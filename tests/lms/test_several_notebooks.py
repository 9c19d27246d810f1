import pytest

from courseware.build import build
from courseware.collect import collect
from courseware.course import Course
from courseware.export import export
from courseware.mark import mark
from courseware.marks.gradebook import open_gradebook
from tests.course import ordinary
from tests.lms.platform_files import SENT, person, read_rows, write_rows
from tests.tiny import zipped


@pytest.mark.slow
def test_from_download_to_export_with_one_penalty_for_all_the_notebooks(tmp_path):
    ordinary.lay_out(tmp_path)
    with open(tmp_path / "nbgrader_config.py", "a") as config:
        config.write("c.Lateness.per_day = 0.25\nc.Examiner.allow_unconfined = True\n")
    build(course := Course(tmp_path))
    first, second = ordinary.answered(
        tmp_path, ordinary.RIGHT | {"cell-b1": "from mine import count"}
    ).values()
    sent = {"first (1).ipynb": first, "part2.ipynb": second, "mine.py": "count = 3"}
    entries = {f"S1_1_assignsubmission_file/{name}": data for name, data in sent.items()}
    row = person(1, "S1", f"{SENT} - 2 days 1 hour late") | {"Maximum Grade": "13.00"}
    worksheet = write_rows(tmp_path / "grades.csv", [row])
    assert collect(course, "week1", zipped(tmp_path / "download.zip", entries), worksheet)
    log = read_rows(tmp_path / "reports/week1-collected.csv")
    assert [line["Outcome"] for line in log] == ["collected"] * 3
    mark(course, "week1")
    with open_gradebook(course) as gradebook:
        for notebook in gradebook.book.find_submission("week1", "moodle-1").notebooks:
            for grade in notebook.grades:
                if grade.needs_manual_grade:
                    grade.manual_score, grade.needs_manual_grade = grade.max_score, False
        gradebook.commit()
    assert export(course, "week1", tmp_path / "out", worksheet)
    assert read_rows(tmp_path / "out/grades.csv")[0]["Grade"] == "3.25"
    with open_gradebook(course) as gradebook:
        notebooks = gradebook.book.find_submission("week1", "moodle-1").notebooks
        assert sorted(n.score - n.late_submission_penalty for n in notebooks) == [0, 3.25]
