"""nbgrader's own exchange, from release to fetched feedback, in a folder of the test's own."""

import pytest
from nbgrader.auth import Authenticator
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange import default
from traitlets.config import Config

from courseware.feedback import feedback
from demo.samples import encode

pytestmark = pytest.mark.slow


def test_each_student_fetches_their_own_page(tiny, tmp_path):
    (tmp_path / "exchange").mkdir()

    def step(kind, student=None):
        home = tmp_path / (student or "lecturer")
        home.mkdir(exist_ok=True)
        config = Config()
        config.Exchange.root, config.Exchange.cache = (
            str(tmp_path / "exchange"),
            str(home / "cache"),
        )
        config.Exchange.assignment_dir = str(home)
        course = CourseDirectory(root=str(tiny.root), course_id="machine-learning")
        course.assignment_id, course.student_id = "tiny", student or "*"
        kind(coursedir=course, config=config, authenticator=Authenticator()).start()

    step(default.ExchangeReleaseAssignment)
    sent = {"s1": "tiny", "s2": "my work"}
    for student, name in sent.items():
        step(default.ExchangeFetchAssignment, student)
        (tmp_path / student / "tiny/tiny.ipynb").unlink()
        answer = f"def double(x):\n    return 2 * x  # by {student}"
        (tmp_path / student / f"tiny/{name}.ipynb").write_bytes(
            encode(tiny.notebook(double=answer))
        )
        step(default.ExchangeSubmit, student)
    step(default.ExchangeCollect)
    tiny.submit(b"%PDF", "emailed", "answers.pdf")
    tiny.mark()
    feedback(tiny.course, "tiny")
    step(default.ExchangeReleaseFeedback)

    for student, name in sent.items():
        step(default.ExchangeFetchFeedback, student)
        (page,) = (tmp_path / student / "tiny/feedback").glob("*/*.html")
        assert page.stem == name and f"by {student}" in page.read_text()
        assert (tiny.root / "autograded" / student / "tiny/submission_secret.txt").exists()
