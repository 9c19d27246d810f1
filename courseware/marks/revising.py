"""Carry people's marks over to a source whose points or mark schemes have been edited."""

from nbgrader import api

from courseware.marks import entering, rubric
from courseware.marks.gradebook import Gradebook, by_a_person, cell_names
from courseware.marks.results import result_of
from courseware.marks.sheet import Concern, MarkSheet, editing, read_all
from courseware.model.coursework import Coursework, Exercise
from courseware.submissions.submission import Submission

WHO = "courseware build"


class Revision:
    """Make one before the gradebook's cells are redefined, and apply it afterwards."""

    def __init__(self, gradebook: Gradebook, coursework: Coursework) -> None:
        self.gradebook, self.coursework = gradebook, coursework
        self.old_rubrics = rubric.stored(gradebook, coursework)
        self.new_rubrics = rubric.update(gradebook, coursework)
        names, named = cell_names(coursework), any(cell.notebook for cell in coursework.cells)
        ids, self.old_points = {}, {}
        for notebook in gradebook.book.find_assignment(coursework.name).notebooks:
            for row in notebook.grade_cells + notebook.task_cells:
                gone = f"{notebook.name}/{row.name}" if named else row.name
                ids[row.id] = name = names.get((notebook.name, row.name), gone)
                self.old_points[name] = row.max_score
        self.old_grades: dict[str, dict[str, api.Grade]] = {}
        for row in gradebook.grade_rows(ids):
            self.old_grades.setdefault(row.student_id, {})[ids[row.cell_id]] = row

    def apply(self) -> list[tuple[str, list[str]]]:
        """Return what to tell the lecturer, as lists with headings."""
        edited = [e for e in self.coursework.exercises if self._is_edited(e)]
        totals, moved, queued = [], [], []
        for student, _ in list(read_all(self.coursework, self.gradebook)) if edited else []:
            old = self.old_grades[student]
            touched = [
                e
                for e in edited
                if any(by_a_person(old[c.name]) for c in e.graded_cells if c.name in old)
            ]
            if not touched:
                continue
            submission = Submission(self.gradebook.course, self.coursework, student)
            before = result_of(submission, self.gradebook)
            with editing(submission, self.gradebook) as sheet:
                rescored = [self._rescore(sheet, exercise) for exercise in touched]
                queued += [e.title for e in touched if self._requeue(sheet, e)]
                moved += [
                    f"{before.label}: {e.title}" for e in touched if self._move(sheet, e, old)
                ]
            if any(rescored):
                after = result_of(submission, self.gradebook)
                totals.append(f"{after.label}: {before.total:g} to {after.total:g}")
        name = self.coursework.name
        mismatches = [
            f"{exercise.title}: {warning}"
            for exercise in self.coursework.exercises
            if (warning := rubric.mismatch(exercise, self.new_rubrics.get(exercise.id, [])))
        ]
        return [
            (f"Check these mark schemes of {name}:", mismatches),
            (f"In {name}, these items keep their ticks under new words:", self._reworded()),
            (f"Totals that changed with the mark schemes of {name}:", totals),
            (
                f"A new item sends marked answers back to the queue of `courseware review {name}`:",
                [f"{title}: {queued.count(title)}" for title in dict.fromkeys(queued)],
            ),
            (
                f"Points changed under a person's mark. See `courseware review {name}`:",
                moved,
            ),
        ]

    def _items(self, exercise: Exercise) -> tuple[list[rubric.Item], list[rubric.Item]]:
        new = self.new_rubrics.get(exercise.id, [])
        return self.old_rubrics.get(exercise.id, new), new

    def _is_edited(self, exercise: Exercise) -> bool:
        old, new = self._items(exercise)
        return old != new or any(
            self.old_points.get(c.name) != c.points for c in exercise.graded_cells
        )

    def _reworded(self) -> list[str]:
        return [
            f'"{old.text}" is "{new.text}"'
            for exercise, items in self.new_rubrics.items()
            for new in items
            for old in self.old_rubrics.get(exercise, [])
            if old.id == new.id and old.text != new.text and self.old_grades
        ]

    def _rescore(self, sheet: MarkSheet, exercise: Exercise) -> bool:
        old, new = self._items(exercise)
        if not exercise.by_person or not (entry := sheet.entry(exercise)):
            return False
        if not (old and new):  # a mark given with no items, or whose items have all gone, stands
            del sheet.entries[exercise.id]
            return False
        entry["ticks"] = [item.id for item in new if item.id in entry["ticks"]]
        score = rubric.score(exercise, new, entry["ticks"], entry["adjustment"])
        if is_changed := score != entry["score"]:
            sheet.log(WHO, exercise, f"changed {entry['score']:g} to {score:g}, with the scheme")
            sheet.give(exercise.answer, score)
            entry["score"] = score
        return is_changed

    def _requeue(self, sheet: MarkSheet, exercise: Exercise) -> bool:
        old, new = self._items(exercise)
        added = [item.text for item in new if item.id not in {earlier.id for earlier in old}]
        if added and exercise.id in sheet.record["exercises"]:
            sheet.doubt(exercise, Concern.NEW_ITEM, [exercise.id], " ".join(added))
            return True
        return False

    def _move(self, sheet: MarkSheet, exercise: Exercise, old: dict[str, api.Grade]) -> bool:
        """Keep an exercise's total where points moved between its tests.

        Return whether a person must look at the mark again.
        """
        cells, outcome = exercise.tests, sheet.record["exercises"].get(exercise.id)
        given = [c for c in exercise.graded_cells if by_a_person(sheet.grades[c.name])]
        had = {cell.name for cell in cells} | set(outcome["verdicts"] if outcome else ())
        was = {name: self.old_points[name] for name in had & old.keys()}
        has_moved = was != {c.name: c.points for c in cells} and not set(given).isdisjoint(cells)
        if has_moved and round(sum(was.values()) - sum(cell.points for cell in cells), 6) == 0:
            marks = [(old[name].manual_score, old[name].auto_score or 0) for name in was]
            total = sum(auto if manual is None else manual for manual, auto in marks)
            for cell, share in zip(cells, entering.spread(sheet, cells, total)):
                sheet.give(cell, share)
                sheet.grades[cell.name].needs_manual_grade = False
            sheet.log(WHO, exercise, f"kept the total of {total:g} as points moved between tests")
        doubted = [
            cell.name
            for cell in given
            if (cell in cells and has_moved)
            or (self.old_points[cell.name] != cell.points and not sheet.entry(exercise))
        ]
        if doubted:
            sheet.doubt(exercise, Concern.MOVED, doubted)
        return bool(doubted)
