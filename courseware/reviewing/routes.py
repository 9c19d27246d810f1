"""The addresses of the review page, and who may use each."""

from typing import Any

from tornado import web

from courseware.reviewing import answers, disagreements, groups, lecturers_pages
from courseware.reviewing.desk import LECTURER, Desk
from courseware.reviewing.page import Duty, Page
from courseware.reviewing.second_marking import CodeCheck, Sampled, SecondQuestion

NUMBER = int | float


def get_(page: Page) -> None:
    if page.duty is not Duty.LECTURER:
        return page.show("home.html", questions=page.questions)
    markers = {name: secret for name, secret in page.desk.links.items() if name != LECTURER}
    links = {"markers": markers, "moderators": page.desk.moderators, "host": page.request.host}
    page.show(
        "lecturer.html", questions=page.questions, **links, **lecturers_pages.overview(page.desk)
    )


def get_script(page: Page) -> None:
    page.set_header("Content-Type", "text/javascript; charset=utf-8")
    page.show("review.js")


def get_question(page: Page) -> None:
    page.show("question.html", question=page.question)


def get_answer(page: Page) -> None:
    question, asked = page.question, page.get_query_argument
    is_back, answer = bool(asked("back", "")), None
    if key := asked("key", ""):
        answer = question.open(key, is_back)
    elif asked("every", ""):
        answer = question.neighbour(asked("after", ""), is_back)
    else:
        answer = question.next(asked("after", ""))
    if answer:
        return page.show(question.template, question=question, answer=answer)
    others = [other for other in page.questions if other.id != question.id]
    page.show("end.html", question=question, others=others, is_every=asked("every", ""))


def post_answer(page: Page) -> None:
    kinds = {"ticks": list | None, "adjustment": NUMBER, "comment": str, "finish": bool}
    page.write(page.question.save(**page.sent(key=str, version=str, **kinds)))


def get_all(page: Page) -> None:
    page.show("all.html", question=page.question)


def get_rest(page: Page) -> None:
    check = CodeCheck(page.desk, page.who, Sampled(page.desk))
    page.show("code_rest.html", answer=check.shown(page.get_query_argument("key")))


def get_paper(page: Page) -> None:
    question = SecondQuestion(page.desk, page.exercise, page.who, Sampled(page.desk))
    name = page.get_query_argument("name", strip=False)
    page.download(question.file(page.get_query_argument("key"), name), name)


def get_held(page: Page) -> None:
    page.show("held.html", lists=lecturers_pages.held(page.desk))


def get_students(page: Page) -> None:
    points = page.desk.coursework.points
    page.show("students.html", students=lecturers_pages.students(page.desk), points=points)


def get_case(page: Page) -> None:
    case = lecturers_pages.case(page.desk, page.student)
    page.show("case.html", student=page.student, label=page.desk.label(page.student), **case)


def post_case(page: Page) -> None:
    asked = page.sent(version=str, comment=str, mark=NUMBER | None)
    page.write(lecturers_pages.decide(page.desk, page.student, page.exercise, asked))


def get_file(page: Page) -> None:
    name = page.get_query_argument("name", strip=False)
    page.download(answers.files(page.desk.find(page.student).submission).get(name), name)


def get_group(page: Page) -> None:
    found = groups.group(page.desk, page.exercise, page.get_query_argument("key"))
    page.show("group.html", exercise=page.exercise, grants=groups.grants(page.desk), **found)


def post_group(page: Page) -> None:
    asked = page.sent(versions=dict, mark=NUMBER, reason=str)
    groups.give_method_marks(page.desk, page.exercise, **asked)


def post_undo(page: Page) -> None:
    page.write(groups.undo_method_marks(page.desk, **page.sent(grant=str)))


def post_failing(page: Page) -> None:
    groups.decide_for_class(page.desk, **page.sent(test=str, mark=NUMBER, whom=str, reason=str))


def get_moderation(page: Page) -> None:
    page.show("agreement.html", label=page.desk.label, **disagreements.overview(page.desk))


def get_difference(page: Page) -> None:
    shown = disagreements.difference(page.desk, page.student, page.exercise)
    page.show("difference.html", shown=shown, label=page.desk.label(page.student))


def post_difference(page: Page) -> None:
    asked = page.sent(version=str, mark=NUMBER, reason=str, comment=str)
    disagreements.settle(page.desk, page.student, page.exercise, **asked)


def post_back(page: Page) -> None:
    disagreements.send_back(page.desk, page.exercise, **page.sent(marker=str, reason=str))


def post_sample(page: Page) -> None:
    page.write(disagreements.add_to_sample(page.desk, **page.sent(student=str | None)))


def post_link(page: Page) -> None:
    asked = page.sent(name=str, withdraw=bool | None)
    (page.desk.withdraw if asked.get("withdraw") else page.desk.add_marker)(asked["name"])


MARKING = [get_, get_script, get_question, get_answer, post_answer, get_all]
ROUTES = {
    Duty.MARKER: MARKING,
    Duty.MODERATOR: [*MARKING, get_rest, get_paper],
    Duty.LECTURER: [
        *MARKING,
        *(get_held, get_students, get_case, post_case, get_file, post_link),
        *(get_group, post_group, post_undo, post_failing),
        *(get_moderation, get_difference, post_difference, post_back, post_sample),
    ],
}


def application(desk: Desk) -> web.Application:
    routes: Any = [(r"/([A-Za-z0-9_-]*)/?([a-z]*)", Page, {"desk": desk, "routes": ROUTES})]
    return web.Application(routes, log_function=lambda _: None)  # a log would hold the secrets
