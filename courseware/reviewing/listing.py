"""The lecturer's own pages: what needs a person, method marks, and how the team is marking."""

import os
from collections import defaultdict
from pathlib import Path

from courseware.marks import entering
from courseware.marks.attention import failure
from courseware.marks.gradebook import by_a_person, score_of
from courseware.marks.results import State, result_of
from courseware.marks.sheet import MarkSheet, read_all
from courseware.model.coursework import Exercise, Json, digest
from courseware.reviewing import answers
from courseware.reviewing.desk import LECTURER, Desk, Refusal
from courseware.submissions.submission import RECEIPT, read_receipt


def overview(desk: Desk) -> Json:
    cases, settled, unmarked = [], [], set(desk.gradebook.course.students(desk.coursework))
    groups: dict[tuple[Exercise, tuple[str, ...]], int] = defaultdict(int)
    marks: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for student, sheet in read_all(desk.coursework, desk.gradebook):
        if student not in unmarked:
            continue
        unmarked.remove(student)
        taken = _taken(sheet)
        if matters := sheet.matters(desk.coursework):
            cases.append((_label(desk, student), student, matters))
        elif any(t.name in taken for e in desk.coursework.exercises for t in e.tests):
            settled.append((_label(desk, student), student))
        for exercise in desk.coursework.exercises:
            if diagnoses := failure(sheet.record, exercise, taken):
                groups[exercise, diagnoses] += 1
            grade = sheet.grades[exercise.id] if exercise.by_person else None
            if grade and grade.manual_score is not None and not grade.needs_manual_grade:
                entry, is_ours = (
                    sheet.entry(exercise),
                    sheet.given.get(exercise.id) == grade.manual_score,
                )
                who = entry["who"] if entry else "(without items)" if is_ours else "(formgrader)"
                marks[exercise.id][who].append(grade.manual_score)
    return {
        "cases": sorted(cases, key=lambda case: case[0]),
        "settled": sorted(settled),
        "unmarked": len(unmarked),
        "groups": [
            (e, d, digest(d), n) for (e, d), n in sorted(groups.items(), key=lambda g: -g[1])
        ],
        "marks": marks,
    }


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
                "version": desk.version(sheet, exercise),
                "points": sum(cell.points for cell in covered),
                "mark": sum(map(score_of, grades)) if is_known else None,
                "automatic": None if None in automatic else sum(automatic),
                "comment": sheet.comment(exercise.answer),
                "key": sheet.grades[exercise.id].notebook_id if exercise.by_person else None,
                "is_open": any(cell.name in sheet.awaiting for cell in exercise.graded_cells),
            }
        )
    names = list(files(desk, student))
    return {"label": _label(desk, student), "record": sheet.record, "rows": rows, "files": names}


def decide(desk: Desk, student: str, exercise: Exercise, asked: Json) -> Json:
    """Save the comment and, if one is named, the mark."""
    _require_current(desk, student)
    with desk.editing(student, exercise, asked["version"]) as sheet:
        entering.write_comment(sheet, exercise, LECTURER, asked["comment"], desk.gradebook)
        if "mark" in asked:
            entering.override(sheet, exercise, LECTURER, asked["mark"])
        entering.require_explained(sheet, exercise)
        cells = entering.cells_to_set(sheet, exercise)
        saved = {
            "version": desk.version(sheet, exercise),
            "score": sum(score_of(sheet.grades[cell.name]) for cell in cells),
            "finished": sheet.awaiting.isdisjoint(cell.name for cell in cells),
        }
    desk.gradebook.commit()
    return saved


def group(desk: Desk, exercise: Exercise, key: str) -> Json:
    members, diagnoses = [], None
    for student, brief in list(read_all(desk.coursework, desk.gradebook)):
        found = failure(brief.record, exercise, _taken(brief))
        if digest(found) == key and desk.has_folder(student):
            (submission, sheet), diagnoses = desk.find(student), found
            shown = answers.shown(desk, sheet, exercise, answers.cells_of(submission))
            members.append(shown | {"student": student, "version": desk.version(sheet, exercise)})
    return {"members": members, "diagnoses": diagnoses or ()}


def give_method_marks(
    desk: Desk, exercise: Exercise, versions: dict[str, str], mark: float, reason: str
) -> None:
    """To all of these students or, if anything is wrong, to none."""
    if not reason.strip() or not versions:
        raise Refusal("Tick at least one attempt, and give a reason for the students to read.")
    for student, version in versions.items():
        _require_current(desk, student)
        with desk.editing(student, exercise, version) as sheet:
            text = f"{sheet.comment(exercise.answer)}\n\n{reason}"
            entering.write_comment(sheet, exercise, LECTURER, text, desk.gradebook)
            entering.override(sheet, exercise, LECTURER, mark)
    desk.gradebook.commit()


def files(desk: Desk, student: str) -> dict[str, Path]:
    """A submission's plain files. Links are never followed."""
    folder = desk.find(student)[0].folder
    paths = [Path(parent, name) for parent, _, names in os.walk(folder) for name in names]
    return {
        os.fsencode(path.relative_to(folder)).decode(errors="replace"): path
        for path in sorted(paths)
        if path.is_file() and not path.is_symlink() and path != folder / RECEIPT
    }


def _require_current(desk: Desk, student: str) -> None:
    if result_of(desk.find(student)[0], desk.gradebook).state is State.STALE:
        raise Refusal(f"The work or its tests have changed. Run `courseware mark {desk.name}`.")


def _taken(sheet: MarkSheet) -> frozenset[str]:
    return sheet.awaiting | {
        n for n, grade in sheet.grades.items() if grade.manual_score is not None
    }


def _label(desk: Desk, student: str) -> str:
    receipt = read_receipt(desk.gradebook.course.submitted / student / desk.name)
    return f"{receipt.name} ({student})" if receipt else student
