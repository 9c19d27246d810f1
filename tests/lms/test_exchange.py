"""nbgrader's own exchange, from release to fetched feedback, in a folder of the test's own."""

import shutil

import pytest
from nbgrader.auth import Authenticator
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange import default
from traitlets.config import Config

from courseware import cli
from courseware.archive import archive
from courseware.collect import collect
from courseware.feedback import feedback
from courseware.forget import forget
from demo.samples import encode
from tests.lms.platform_files import said
from tests.lms.test_resits import earlier

pytestmark = pytest.mark.slow


class Hub:
    def __init__(self, tiny, folder):
        self.tiny, self.folder, self.exchange = tiny, folder, folder / "exchange"
        self.exchange.mkdir()
        tiny.configure(f"c.Exchange.root = {str(self.exchange)!r}")
        self.step(default.ExchangeReleaseAssignment)

    def step(self, kind, student=None):
        home = self.folder / (student or "lecturer")
        home.mkdir(exist_ok=True)
        config = Config()
        config.Exchange.root, config.Exchange.cache = str(self.exchange), str(home / "cache")
        config.Exchange.assignment_dir = str(home)
        course = CourseDirectory(root=str(self.tiny.root), course_id="machine-learning")
        course.assignment_id, course.student_id = "tiny", student or "*"
        kind(coursedir=course, config=config, authenticator=Authenticator()).start()

    def submit(self, student, name="tiny", note="", why=None):
        shutil.rmtree(self.folder / student / "tiny", ignore_errors=True)
        self.step(default.ExchangeFetchAssignment, student)
        (self.folder / student / "tiny/tiny.ipynb").unlink()
        answer = f"def double(x):\n    return 2 * x  # by {student}{note}"
        notebook = encode(self.tiny.notebook(double=answer, why=why))
        (self.folder / student / f"tiny/{name}.ipynb").write_bytes(notebook)
        self.step(default.ExchangeSubmit, student)

    def pages(self, student):
        self.step(default.ExchangeFetchFeedback, student)
        return list((self.folder / student / "tiny/feedback").glob("*/*.html"))


@pytest.fixture
def hub(tiny, tmp_path):
    return Hub(tiny, tmp_path)


def test_each_student_fetches_their_own_page_once_it_is_final(tiny, hub, capsys):
    sent = {"s1": "tiny", "s2": "my work"}
    for student, name in sent.items():
        hub.submit(student, name)
    hub.submit("s3", why="Still to be marked.")
    assert cli.main(["collect", "tiny"]) == 0
    tiny.submit(b"%PDF", "emailed", "answers.pdf")
    tiny.mark()
    feedback(tiny.course, "tiny")
    hub.step(default.ExchangeReleaseFeedback)

    for student, name in sent.items():
        (page,) = hub.pages(student)
        assert page.stem == name and f"by {student}" in page.read_text()
        assert (tiny.root / "autograded" / student / "tiny/submission_secret.txt").exists()
    assert "provisional" in (tiny.root / "feedback/s3/tiny/held/tiny.html").read_text()
    assert not hub.pages("s3")

    tiny.enter("s3", why=3)
    feedback(tiny.course, "tiny")
    hub.step(default.ExchangeReleaseFeedback)
    assert "provisional" not in hub.pages("s3")[0].read_text()

    tiny.enter("s3", why=4)
    tiny.mark()
    assert not list(tiny.root.glob("feedback/s3/tiny/*.html")), "an outdated page could be released"

    hub.submit("s1", note=", again")
    assert collect(tiny.course, "tiny") and "2 unchanged, 1 updated" in said(capsys)
    assert "again" in (tiny.root / "submitted/s1/tiny/tiny.ipynb").read_text()
    (sitting,) = earlier(tiny, "s1")
    first = (tiny.root / sitting["folders"][0] / "tiny.ipynb").read_text()
    assert sitting["total"] == 12 and "by s1" in first and "again" not in first


def test_the_exchange_brings_back_nobody_who_was_erased_or_archived(tiny, hub, capsys):
    def collected():
        assert collect(tiny.course, "tiny")
        return tiny.course.students(tiny.coursework)

    for student in ("s1", "s2"):
        hub.submit(student)
    assert collected() == ["s1", "s2"]
    forget(tiny.course, "s1", yes=True)
    assert f"{hub.exchange}/machine-learning" in said(capsys) and collected() == ["s2"]
    archive(tiny.course, "2026")
    assert f"{hub.exchange}/machine-learning" in said(capsys) and collected() == []
    hub.submit("s2", note=", a year on")
    assert collected() == ["s2"]


def test_emailed_work_is_never_replaced_from_the_exchange(tiny, hub, capsys):
    tiny.submit(b"%PDF", "s1", "answers.pdf")
    hub.submit("s1")
    assert not collect(tiny.course, "tiny") and "Move the one that is not to count" in said(capsys)
    folder = tiny.root / "submitted/s1"
    (folder / "tiny.downloaded").rename(folder / "earlier/tiny.downloaded")
    assert collect(tiny.course, "tiny") and (folder / "tiny/answers.pdf").exists()


def test_with_no_download_and_no_exchange_it_says_what_to_give(tiny, tmp_path, capsys):
    tiny.configure(f"c.Exchange.root = {str(tmp_path / 'nothing')!r}")
    assert cli.main(["collect", "tiny"]) == 2
    assert "run `courseware collect tiny ZIP`" in capsys.readouterr().err
