"""The lecturer's own pages: what needs a person, how the team is marking, and each student."""

from collections import Counter, defaultdict

from courseware.marks import entering, moderation
from courseware.marks.attention import failure
from courseware.marks.gradebook import by_a_person, score_of
from courseware.marks.moderation import sample
from courseware.marks.results import result_of
from courseware.marks.sheet import Concern, read_all
from courseware.marks.upload import Gate
from courseware.model.coursework import Exercise, Json, digest
from courseware.reviewing import answers, groups
from courseware.reviewing.desk import LECTURER, Desk


def overview(desk: Desk) -> Json:
    students, cases = set(desk.gradebook.course.students(desk.coursework)), []
    sheets = {s: sheet for s, sheet in read_all(desk.coursework, desk.gradebook) if s in students}
    sizes = Counter[tuple[Exercise, tuple[str, ...]]]()
    marks: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for student, sheet in sheets.items():
        if matters := [
            m for m in sheet.matters(desk.coursework) if m.kind is not Concern.UNDECIDED
        ]:
            cases.append((desk.label(student), student, matters))
        taken, awaiting = groups.taken_up(sheet), sheet.awaiting
        for exercise in desk.coursework.exercises:
            if diagnoses := failure(sheet.record, exercise, taken):
                sizes[exercise, diagnoses] += 1
            if (
                exercise.by_person
                and exercise.id not in awaiting
                and (who := sheet.marker(exercise))
            ):
                marks[exercise.id][who].append(sheet.mark(exercise))
    return {
        "cases": sorted(cases, key=lambda case: case[0]),
        "unmarked": len(students - sheets.keys()),
        "failing": groups.failing_tests(desk, list(sheets.values())),
        "groups": [
            (exercise, diagnosis, digest(diagnosis), size)
            for (exercise, diagnosis), size in sizes.most_common()
        ],
        "grants": groups.grants(desk),
        "marks": marks,
        "moderation": moderation.read(desk.gradebook, desk.coursework, sheets),
    }


def held(desk: Desk) -> dict[str, list[str]]:
    """What holds up the export, in the words of `status`, but for marking that is still to do."""
    gate, holds = Gate(desk.gradebook, desk.coursework), []
    for student in desk.gradebook.course.students(desk.coursework):
        result = result_of(desk.submission(student), desk.gradebook)
        holds += [(result.label, hold) for hold in gate.holds_at_last_export(result)]
    return gate.describe((label, hold) for label, hold in holds if not hold.reason.awaits_marker)


def students(desk: Desk) -> list[Json]:
    sheets, rows = dict(read_all(desk.coursework, desk.gradebook)), []
    for student in desk.gradebook.course.students(desk.coursework):
        row: Json = {"student": student, "label": desk.label(student), "total": None}
        if sheet := sheets.get(student):
            tests = [test for exercise in desk.coursework.exercises for test in exercise.tests]
            row |= {
                "total": sum(map(sheet.mark, desk.coursework.exercises)),
                "awaits": bool(sheet.awaiting),
                "is_overridden": any(by_a_person(sheet.grades[test.name]) for test in tests),
            }
        rows.append(row)
    return sorted(rows, key=lambda row: str(row["label"]).casefold())


def case(desk: Desk, student: str) -> Json:
    submission, sheet = desk.find(student)
    cells, rows = answers.cells_of(submission), []
    for exercise in desk.coursework.exercises:
        covered = entering.cells_to_set(sheet, exercise)
        grades = [sheet.grades[cell.name] for cell in covered]
        automatic = [grade.auto_score for grade in grades]
        is_known = None not in automatic or any(map(by_a_person, grades))
        rows.append(
            answers.shown(desk, sheet, exercise, cells)
            | {
                "exercise": exercise,
                "breakdown": answers.tested(submission, sheet, exercise),
                "version": desk.version(sheet, exercise),
                "points": sum(cell.points for cell in covered),
                "mark": sum(map(score_of, grades)) if is_known else None,
                "automatic": None if None in automatic else sum(automatic),
                "comment": sheet.comment(exercise.answer),
                "key": sheet.grades[exercise.id].notebook_id if exercise.by_person else None,
                "is_open": any(cell.name in sheet.awaiting for cell in exercise.graded_cells),
            }
        )
    drawn = sample.stored(desk.gradebook, desk.coursework)
    return {
        "record": sheet.record,
        "rows": rows,
        "files": list(answers.files(submission)),
        "can_join_sample": drawn and sheet.key not in drawn["members"] and not sheet.awaiting,
    }


def decide(desk: Desk, student: str, exercise: Exercise, asked: Json) -> Json:
    """Save the comment and, if one is named, the mark."""
    desk.require_current(student)
    with desk.editing(student, exercise, asked["version"]) as sheet:
        entering.write_comment(sheet, exercise, LECTURER, asked["comment"], desk.gradebook)
        if "mark" in asked:
            entering.override(sheet, exercise, LECTURER, asked["mark"])
        entering.require_explained(sheet, exercise)
        cells = entering.cells_to_set(sheet, exercise)
        saved = {
            "version": desk.version(sheet, exercise),
            "score": round(sum(score_of(sheet.grades[cell.name]) for cell in cells), 6),
            "finished": sheet.awaiting.isdisjoint(cell.name for cell in cells),
        }
    desk.gradebook.commit()
    return saved
