"""Decisions about many students at once: method marks, and tests that the model answer fails."""

import secrets

from courseware.marks import decisions, entering
from courseware.marks.attention import failure
from courseware.marks.sheet import MarkSheet, editing, now, read_all
from courseware.model.coursework import Exercise, Json, digest
from courseware.model.stored import METHOD, Decision, Grant
from courseware.reviewing import answers
from courseware.reviewing.desk import LECTURER, Desk, Refusal


def taken_up(sheet: MarkSheet) -> frozenset[str]:
    """The cells that a person has marked or must mark, which puts them in no group."""
    given = {name for name, grade in sheet.grades.items() if grade.manual_score is not None}
    return sheet.awaiting | given


def group(desk: Desk, exercise: Exercise, key: str) -> Json:
    members, diagnoses = [], None
    for student, brief in list(read_all(desk.coursework, desk.gradebook)):
        found = failure(brief.record, exercise, taken_up(brief))
        if digest(found) == key and desk.has_folder(student):
            (submission, sheet), diagnoses = desk.find(student), found
            shown = answers.shown(desk, sheet, exercise, answers.cells_of(submission))
            members.append(shown | {"student": student, "version": desk.version(sheet, exercise)})
    return {"members": members, "diagnoses": diagnoses or ()}


def grants(desk: Desk) -> dict[str, Grant]:
    return desk.gradebook.get(METHOD.of(desk.name)) or {}


def give_method_marks(
    desk: Desk, exercise: Exercise, versions: dict[str, str], mark: float, reason: str
) -> None:
    """Give method marks to all of these students or, if anything is wrong, to none."""
    if not reason.strip() or not versions:
        raise Refusal("Tick at least one answer, and give a reason for the students to read.")
    students = {}
    for student, version in versions.items():
        desk.require_current(student)
        with desk.editing(student, exercise, version) as sheet:
            before = sheet.comment(exercise.answer)
            entering.write_comment(
                sheet, exercise, LECTURER, f"{before}\n\n{reason}", desk.gradebook
            )
            entering.override(sheet, exercise, LECTURER, mark)
            students[student] = {"comment": before, "given": _given(sheet, exercise)}
    grant: Grant = {"exercise": exercise.id, "mark": mark, "when": now(), "students": students}
    desk.gradebook.put(METHOD.of(desk.name), grants(desk) | {secrets.token_hex(8): grant})
    desk.gradebook.commit()


def undo_method_marks(desk: Desk, grant: str) -> Json:
    """Take method marks back, but for a mark or a comment that somebody has changed since."""
    desk.gradebook.lock(desk.coursework)
    if grant not in (remaining := grants(desk)):
        raise Refusal("Those method marks have already been undone.")
    undone, left = remaining.pop(grant), []
    exercise = desk.exercise(undone["exercise"])
    for student in filter(desk.has_folder, undone["students"]):
        with desk.editing(student, exercise, None) as sheet:
            if _given(sheet, exercise) != undone["students"][student]["given"]:
                left.append(desk.label(student))
                continue
            comment = undone["students"][student]["comment"]
            entering.override(sheet, exercise, LECTURER, None)
            entering.write_comment(sheet, exercise, LECTURER, comment, desk.gradebook)
    desk.gradebook.put(METHOD.of(desk.name), remaining)
    desk.gradebook.commit()
    changed = f"These have changed since, so they keep their marks: {'; '.join(left)}."
    return {"news": f"The method marks are undone. {changed if left else ''}"}


def _given(sheet: MarkSheet, exercise: Exercise) -> str:
    marks = [sheet.grades[test.name].manual_score for test in exercise.tests]
    is_open = any(test.name in sheet.awaiting for test in exercise.tests)
    return digest([marks, sheet.comment(exercise.answer), is_open])


def failing_tests(desk: Desk, sheets: list[MarkSheet]) -> list[Json]:
    made, rows = decisions.stored(desk.gradebook, desk.coursework), []
    for exercise in desk.coursework.exercises:
        for test in (t for t in exercise.tests if t.name in desk.coursework.failing_tests):
            outcomes = [o for sheet in sheets if (o := sheet.record["exercises"].get(exercise.id))]
            tested = [o for o in outcomes if test.name in decisions.left_to_the_class(o)]
            choices = [
                (whom, words, sum(decisions.qualifies(o, test.name, whom) for o in tested))
                for whom, words in decisions.WHOM.items()
            ]
            row = {"exercise": exercise, "test": test, "choices": choices}
            rows.append(row | {"decision": made.get(test.name)})
    return rows


def decide_for_class(desk: Desk, test: str, mark: float, whom: str, reason: str) -> None:
    coursework, gradebook = desk.coursework, desk.gradebook
    if test not in coursework.failing_tests or whom not in decisions.WHOM:
        raise Refusal("That test needs no decision. Reload the page.")
    points = next(cell.points for cell in coursework.cells if cell.name == test)
    if not 0 <= mark <= points:
        raise Refusal(f"The mark must be from 0 to {points:g}.")
    reason = entering.require_reason(reason)
    gradebook.lock(coursework)
    decision = Decision(mark=mark, points=points, whom=whom, reason=reason, when=now())
    decisions.store(gradebook, coursework, test, decision)
    for student, _ in list(read_all(coursework, gradebook)):
        with editing(desk.submission(student), gradebook):
            pass  # every edit ends by applying the decisions
    gradebook.commit()
