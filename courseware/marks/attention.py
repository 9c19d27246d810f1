"""What needs a person, besides the answers that nobody has marked yet."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from courseware.console import plural, say
from courseware.marks import moderation
from courseware.marks.gradebook import open_gradebook
from courseware.marks.results import Result, State
from courseware.marks.sheet import Concern
from courseware.model.coursework import Exercise
from courseware.model.record import Record
from courseware.submissions.submission import Submission


def announce(results: Iterable[Result], exporting: bool = False) -> None:
    """Name the open items, as `mark` and `export` do."""
    items, unexplained, zeros, name = [], [], 0, ""
    results, undecided = list(results), Counter[str]()
    for result in results:
        if result.state is State.STALE:
            continue
        name, exercises = result.submission.coursework.name, result.submission.coursework.exercises
        reasons = defaultdict(list)
        for matter in result.matters:
            if matter.kind is Concern.UNDECIDED:
                undecided[f"{matter.exercise}: {matter.kind.value}"] += 1
                continue
            detail = matter.detail if matter.kind is Concern.REFERRED else ""
            reasons[f"{matter.kind.value}. {detail}"].append(matter.exercise)
        for reason, ids in reasons.items():
            items.append(f"{', '.join(filter(None, [result.label, *ids]))}: {reason}")
        if silent := [exercise.id for exercise in exercises if _is_unexplained(result, exercise)]:
            unexplained.append(f"{result.label}: {', '.join(silent)}")
        taken = result.by_hand | result.awaiting
        zeros += sum(bool(failure(result.record, exercise, taken)) for exercise in exercises)
    items += [f"{words} ({plural(count, 'student')})." for words, count in undecided.items()]
    say(f"These need a person before they can be exported, in `courseware review {name}`:", items)
    if exporting:
        say("A person took marks off with no item or comment to say why:", unexplained)
        if results:
            _note_second_marking(results[0].submission)
    if zeros:
        say(
            f"\nThe tests gave nothing to {plural(zeros, 'answer')}. "
            f"If you wish, give method marks in `courseware review {name}`."
        )


def _note_second_marking(submission: Submission) -> None:
    with open_gradebook(submission.course) as gradebook:
        record = moderation.read(gradebook, submission.coursework)
    if record and record.waiting:
        say(f"\nThe moderator has still to finish {plural(record.waiting, 'answer')}.")


def failure(record: Record, exercise: Exercise, taken: frozenset[str]) -> tuple[str, ...]:
    """The diagnoses of a real answer that earned nothing, and that no person has taken up."""
    outcome, tests = record["exercises"].get(exercise.id), [test.name for test in exercise.tests]
    if not outcome or outcome["blank"] or not any(test.points for test in exercise.tests):
        return ()
    if any(outcome["scores"].get(name) != 0 or name in taken for name in tests):
        return ()
    verdicts = [outcome["verdicts"][name] for name in tests if name in outcome["verdicts"]]
    diagnoses = dict.fromkeys(verdict["diagnosis"] for verdict in verdicts)
    return tuple(filter(None, diagnoses)) or ("The tests failed.",)


def _is_unexplained(result: Result, exercise: Exercise) -> bool:
    outcome, lost = result.record["exercises"].get(exercise.id), 0.0
    for cell in exercise.graded_cells:
        if cell.name in result.by_hand - result.awaiting:
            automatic = outcome["scores"].get(cell.name) if outcome else None
            lost += (cell.points if automatic is None else automatic) - result.scores[cell.name]
    boxes = [cell.name for cell in (exercise.answer, exercise.scheme) if cell]
    has_reason = result.missed.get(exercise.id) or any(map(result.comments.get, boxes))
    return round(lost, 6) > 0 and not has_reason and not (outcome and outcome["blank"])
