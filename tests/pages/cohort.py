"""One small class, and ways to mark it and to read its pages."""

import html
import re

from courseware.marks import entering, rubric, sheet
from courseware.marks.gradebook import open_gradebook
from courseware.pages.feedback_page import render
from courseware.report import report

ABS, SLIP, BLANK, LATER = "moodle-1", "moodle-2", "moodle-3", "moodle-4"
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlE"
PIXEL += "QVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
ITEMS = "- **3:** Says that it is $x+x$ (accept a sum)\n- **2:** Gives an example\n\nBe kind."


def words(page):
    page = re.sub(r"(?s)<head>.*</head>", "", page)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", page.replace("</td>", " "))).split())


def parts(result):
    """The opening, under "", and each exercise by its id."""
    opening, *rest = re.split(r'<h2 id="([^"]+)">', render(result).decode())
    return {"": opening, **dict(zip(rest[::2], rest[1::2]))}


def report_of(tiny):
    report(tiny.course, "tiny")
    return words((tiny.root / "reports/tiny.html").read_text("utf-8"))


def tick_the_first_item(tiny, student, **entry):
    why, submission = tiny.coursework.exercises[-1], tiny.results()[student].submission
    with open_gradebook(tiny.course) as gradebook:
        items = rubric.stored(gradebook, submission.coursework)["why"]
        with sheet.editing(submission, gradebook) as edited:
            entering.enter(edited, why, items, "Marker A", gradebook, [items[0].id], **entry)
        gradebook.commit()


def override(tiny, student, exercise, mark, reason):
    """As the review page does."""
    submission = tiny.results()[student].submission
    exercise = next(e for e in submission.coursework.exercises if e.id == exercise)
    with open_gradebook(tiny.course) as gradebook:
        with sheet.editing(submission, gradebook) as edited:
            entering.write_comment(edited, exercise, "Marker A", reason, gradebook)
            entering.override(edited, exercise, "Marker A", mark)
        gradebook.commit()
