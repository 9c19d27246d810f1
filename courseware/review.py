"""`courseware review`: serve the page on which people mark, a question at a time."""

import asyncio
import socket
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets

from courseware.console import say
from courseware.course import Course
from courseware.errors import CourseError
from courseware.keeping import giveaways
from courseware.lms.past_exports import flag_outdated
from courseware.marks import entering
from courseware.marks.gradebook import Gradebook, open_gradebook
from courseware.marks.moderation import Moderation
from courseware.marks.results import Result, State, cohort
from courseware.marks.sheet import read_all
from courseware.model.stored import PORT
from courseware.reviewing.desk import LECTURER, Desk
from courseware.reviewing.disagreements import appoint
from courseware.reviewing.routes import application
from courseware.submissions.submission import Submission

HOST = "127.0.0.1"
MAX_REQUEST = 2**20


def review(
    course: Course,
    name: str,
    port: int | None = None,
    markers: list[str] | None = None,
    moderator: str | None = None,
) -> None:
    """Serve until interrupted."""
    course.coursework(name)  # an unknown name must not leave a new gradebook behind
    with open_gradebook(course) as gradebook:
        desk = Desk(gradebook, name, partial(_known_as, gradebook))
        if not next(read_all(desk.coursework, gradebook), None):
            raise CourseError(f"Nothing has been marked yet. Run `courseware mark {name}` first.")
        desk.add_link(LECTURER)
        for marker in markers or []:
            desk.add_marker(marker)
        if moderator is not None:
            _describe(appoint(desk, moderator), len(course.students(desk.coursework)))
        sockets = _listen(desk, port)
        address = f"http://{HOST}:{sockets[0].getsockname()[1]}"
        links = desk.links
        say(f"Your own page, which is for you alone: {address}/{links.pop(LECTURER)}/")
        for post, some in [("marker", links), ("moderator", desk.moderators)]:
            addresses = [f"{who}: {address}/{secret}/" for who, secret in some.items()]
            say(f"Give each {post} their own link:", addresses)
        say("\nThe page says when each change is saved. Press Ctrl-C to stop.")
        with suppress(KeyboardInterrupt):
            asyncio.run(_serve(desk, sockets))
    flag_outdated(gradebook.course, desk.coursework, cohort(gradebook.course, desk.coursework))
    say(f"\nNext: run `courseware export {name}`.")


def enter(
    course: Course,
    name: str,
    student: str,
    exercise: str,
    marker: str,
    items: Sequence[int] | None = None,
    comment: str = "",
) -> None:
    """Mark one answer as the page would. Items are numbered from 1, and None ticks them all."""
    with open_gradebook(course) as gradebook:
        desk = Desk(gradebook, name)
        asked = desk.exercise(exercise, by_person=True)
        scheme = dict(enumerate(desk.items(asked), start=1))
        if not scheme or not set(items or ()) <= scheme.keys():
            raise CourseError(f"The mark scheme of {exercise} has {len(scheme)} items.")
        ticks = [scheme[number].id for number in (scheme if items is None else items)]
        with desk.editing(student, asked, version=None) as sheet:
            entering.enter(sheet, asked, [*scheme.values()], marker, gradebook, ticks, 0, comment)
        gradebook.commit()


def _known_as(gradebook: Gradebook, submission: Submission) -> list[str]:
    results = [Result(submission, State.COMPLETE)]
    return giveaways.known_as(gradebook, submission.coursework.name, results)[submission.student]


def _describe(record: Moderation, students: int) -> None:
    say(record.rule)
    say(f"Drawn on {record.drawn}, it has {len(record.members)} of {record.drawn_from} students.")
    if (left := students - record.drawn_from) > 0:
        say(f"Not fully marked by then: {left}. You can add them later, on your own page.")
    say("")


def _listen(desk: Desk, port: int | None) -> list[socket.socket]:
    """Listen on the port that is named, or else the last, so that links outlive a restart."""
    key = PORT.of(desk.name)
    wanted = port or (desk.gradebook.get(key) or {}).get("port", 0)
    if wanted >= 2**16:
        raise CourseError(f"There is no port {wanted}: the highest is 65535.")
    try:
        sockets = bind_sockets(wanted, HOST)
    except OSError as error:
        if port:
            raise CourseError(f"Port {port} cannot be used: {error.strerror}.") from None
        say(f"Port {wanted}, which earlier links name, is in use. These links have another.")
        return bind_sockets(0, HOST)
    desk.gradebook.put(key, {"port": sockets[0].getsockname()[1]})
    desk.gradebook.commit()
    return sockets


async def _serve(desk: Desk, sockets: list[socket.socket]) -> None:
    HTTPServer(application(desk), max_body_size=MAX_REQUEST).add_sockets(sockets)
    await asyncio.Event().wait()
