"""The addresses of the review page. Each begins with a secret, which says who is asking."""

import json
from typing import Any
from urllib.parse import quote

import jinja2
from sqlalchemy.exc import SQLAlchemyError
from tornado import web

from courseware import pages
from courseware.console import say
from courseware.errors import CourseError
from courseware.marks import rubric
from courseware.marks.entering import BadEntry
from courseware.model.coursework import Exercise, Json
from courseware.reviewing import answers, listing
from courseware.reviewing.desk import LECTURER, Conflict, Desk, Refusal
from courseware.reviewing.question import Question

LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
NUMBER = int | float
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; "
    "img-src data:; font-src data:; style-src 'unsafe-inline'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
LOADERS = [jinja2.PackageLoader(package) for package in (__package__, "courseware.pages")]
TEMPLATES = pages.templates().overlay(loader=jinja2.ChoiceLoader(LOADERS))


class Page(web.RequestHandler):
    """Checks who is asking, then calls the function `get_NAME` or `post_NAME` for /SECRET/NAME."""

    def initialize(self, desk: Desk) -> None:
        self.desk = desk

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
            allowed = FOR_THE_LECTURER if self.who == LECTURER else FOR_MARKERS
            route = next((r for r in allowed if r.__name__ == action), None)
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
        finally:
            self.desk.gradebook.db.rollback()

    def _is_from_here(self) -> bool:
        """Another site may link to the page, as webmail does, and no more."""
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
        common = {"who": self.who, "is_lecturer": self.who == LECTURER, "name": self.desk.name}
        common |= {"question_of": answers.question, "model_answer": answers.model_answer}
        self.write(
            TEMPLATES.get_template(template).render(common | values).encode(errors="replace")
        )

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
    def question(self) -> Question:
        exercise = self.desk.exercise(self.get_query_argument("exercise"), by_person=True)
        return Question(self.desk, exercise, self.who)

    @property
    def questions(self) -> list[Question]:
        return [
            Question(self.desk, e, self.who) for e in self.desk.coursework.exercises if e.by_person
        ]

    @property
    def student(self) -> str:
        return self.get_query_argument("student", strip=False)


def get_(page: Page) -> None:
    own = listing.overview(page.desk) if page.who == LECTURER else {}
    links = {n: s for n, s in page.desk.links.items() if own and n != LECTURER}
    titles = {exercise.id: exercise.title for exercise in page.desk.coursework.exercises}
    page.show(
        "home.html",
        questions=page.questions,
        links=links,
        titles=titles,
        host=page.request.host,
        **own,
    )


def get_script(page: Page) -> None:
    page.set_header("Content-Type", "text/javascript; charset=utf-8")
    page.show("review.js")


def get_question(page: Page) -> None:
    page.show("question.html", exercise=page.question.exercise)


def get_answer(page: Page) -> None:
    question, key = page.question, page.get_query_argument("key", "")
    answer = question.open(key) if key else question.next(page.get_query_argument("after", ""))
    others = [] if answer else [q for q in page.questions if q.exercise is not question.exercise]
    guidance = rubric.guidance(question.exercise)
    page.show("answer.html", question=question, answer=answer, guidance=guidance, others=others)


def post_answer(page: Page) -> None:
    kinds = {"ticks": list | None, "adjustment": NUMBER, "comment": str, "finish": bool}
    page.write(page.question.save(**page.sent(key=str, version=str, **kinds)))


def get_all(page: Page) -> None:
    page.show("all.html", question=page.question)


def get_case(page: Page) -> None:
    page.show("case.html", student=page.student, **listing.case(page.desk, page.student))


def post_case(page: Page) -> None:
    asked = page.sent(version=str, comment=str, mark=NUMBER | None)
    page.write(listing.decide(page.desk, page.student, page.exercise, asked))


def get_file(page: Page) -> None:
    name = page.get_query_argument("name", strip=False)
    if not (path := listing.files(page.desk, page.student).get(name)):
        raise Refusal("The submission has no such file.")
    saved_as = quote(name.rpartition("/")[2])
    page.set_header("Content-Type", "application/octet-stream")
    page.set_header("Content-Disposition", f"attachment; filename*=UTF-8''{saved_as}")
    page.write(path.read_bytes())


def get_group(page: Page) -> None:
    found = listing.group(page.desk, page.exercise, page.get_query_argument("key"))
    page.show("group.html", exercise=page.exercise, **found)


def post_group(page: Page) -> None:
    asked = page.sent(versions=dict, mark=NUMBER, reason=str)
    listing.give_method_marks(page.desk, page.exercise, **asked)


def post_link(page: Page) -> None:
    asked = page.sent(name=str, withdraw=bool)
    (page.desk.withdraw if asked["withdraw"] else page.desk.add_marker)(asked["name"])


FOR_MARKERS = [get_, get_script, get_question, get_answer, post_answer, get_all]
FOR_THE_LECTURER = [*FOR_MARKERS, get_case, post_case, get_file, get_group, post_group, post_link]


def application(desk: Desk) -> web.Application:
    routes: Any = [(r"/([A-Za-z0-9_-]*)/?([a-z]*)", Page, {"desk": desk})]
    return web.Application(routes, log_function=lambda _: None)  # a log would hold the secrets
