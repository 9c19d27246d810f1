"""One request to the review page. Its address begins with a secret, which says who is asking."""

import json
from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2
from sqlalchemy.exc import SQLAlchemyError
from tornado import web

from courseware import pages
from courseware.console import say
from courseware.errors import CourseError, describe_fault
from courseware.marks import rubric
from courseware.marks.entering import BadEntry
from courseware.model.coursework import Exercise, Json
from courseware.reviewing import answers, second_marking
from courseware.reviewing.desk import LECTURER, Conflict, Desk, Refusal
from courseware.reviewing.question import FirstQueue
from courseware.reviewing.queues import Queue

LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; "
    "img-src data:; font-src data:; style-src 'unsafe-inline'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
LOADERS = [jinja2.PackageLoader(package) for package in (__package__, "courseware.pages")]
TEMPLATES = pages.templates().overlay(loader=jinja2.ChoiceLoader(LOADERS), auto_reload=False)


class Duty(Enum):
    LECTURER = "lecturer"
    MARKER = "marker"
    MODERATOR = "moderator"


class Page(web.RequestHandler):
    """Checks who is asking, then calls the function `get_NAME` or `post_NAME` for /SECRET/NAME."""

    def initialize(
        self, desk: Desk, routes: Mapping[Duty, Sequence[Callable[["Page"], None]]]
    ) -> None:
        self.desk, self.routes = desk, routes

    def set_default_headers(self) -> None:
        for name, value in HEADERS.items():
            self.set_header(name, value)

    def get(self, secret: str, name: str) -> None:
        self._answer(secret, f"get_{name}")

    def post(self, secret: str, name: str) -> None:
        self._answer(secret, f"post_{name}")

    def _answer(self, secret: str, action: str) -> None:
        try:
            self.who = (self._is_from_here() and self.desk.owner(secret)) or ""
            self.duty = Duty.MODERATOR if self.who in self.desk.moderators else Duty.MARKER
            self.duty = Duty.LECTURER if self.who == LECTURER else self.duty
            route = next((r for r in self.routes[self.duty] if r.__name__ == action), None)
            if not self.who or not route:
                return self._refuse(403, "This address is not open to you. Ask for your link.")
            if not self.request.path.startswith(f"/{secret}/"):
                return self.redirect(f"/{secret}/")
            self.desk.refresh()
            route(self)
        except (Refusal, BadEntry) as refusal:
            self._refuse(409 if isinstance(refusal, Conflict) else 400, str(refusal))
        except SQLAlchemyError as error:
            self._refuse(503, f"The gradebook cannot be used: {getattr(error, 'orig', error)}.")
        except (CourseError, OSError) as error:  # whose words may name a student
            say(f"The review page could not go on: {error}")
            self._refuse(503, "The course has a fault. The lecturer's terminal says what it is.")
        except web.HTTPError:
            raise
        except Exception as error:
            say(f"The review page met a fault in courseware:\n{describe_fault(error)}")
            self._refuse(500, "This is a fault in courseware. The lecturer's terminal has its log.")
        finally:
            self.desk.gradebook.db.rollback()

    def _is_from_here(self) -> bool:
        """Whether the request is our page's. Another site may only link to it, as webmail does."""
        request, header = self.request, self.request.headers.get
        is_link = (request.method, header("Sec-Fetch-Dest")) == ("GET", "document")
        return (
            request.host_name in LOOPBACK
            and header("Origin") in (None, f"http://{request.host}")
            and (is_link or header("Sec-Fetch-Site") in (None, "none", "same-origin"))
        )

    def _refuse(self, status: int, message: str) -> None:
        self.set_status(status)
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        self.write(message)

    def show(self, template: str, **values: Any) -> None:
        common: Json = {"who": self.who, "duty": self.duty.value, "name": self.desk.name}
        common |= {"titles": {e.id: e.title for e in self.desk.coursework.exercises}}
        common |= {"question_of": answers.question, "model_answer": answers.model_answer}
        common |= {"rubric": rubric}
        self.write(
            TEMPLATES.get_template(template).render(common | values).encode(errors="replace")
        )

    def download(self, path: Path | None, name: str) -> None:
        if not path:
            raise Refusal("The submission has no such file.")
        saved_as = quote(name.rpartition("/")[2])
        self.set_header("Content-Type", "application/octet-stream")
        self.set_header("Content-Disposition", f"attachment; filename*=UTF-8''{saved_as}")
        self.write(path.read_bytes())

    def sent(self, **kinds: Any) -> Json:
        """The request's fields, each of its kind. One that may be None may also be absent."""
        try:
            sent = json.loads(self.request.body.decode())
            json.dumps(sent, ensure_ascii=False, allow_nan=False).encode()
            if all(isinstance(sent.get(name), kind) for name, kind in kinds.items()):
                return {name: sent[name] for name in kinds if name in sent}
        except (ValueError, AttributeError):
            pass
        raise Refusal("The page sent something that makes no sense. Reload it.")

    @property
    def exercise(self) -> Exercise:
        return self.desk.exercise(self.get_query_argument("exercise"))

    @property
    def question(self) -> Queue:
        name = self.get_query_argument("exercise")
        if self.duty is Duty.MODERATOR:
            return second_marking.queue(self.desk, name, self.who)
        return FirstQueue(self.desk, self.desk.exercise(name, by_person=True), self.who)

    @property
    def questions(self) -> list[Queue]:
        if self.duty is Duty.MODERATOR:
            return [queue for queue in second_marking.queues(self.desk, self.who) if queue.marks]
        return [
            FirstQueue(self.desk, e, self.who)
            for e in self.desk.coursework.exercises
            if e.by_person
        ]

    @property
    def student(self) -> str:
        return self.get_query_argument("student", strip=False)
