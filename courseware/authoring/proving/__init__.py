"""Try an exercise's tests on mutants of its model answer, and on the author's bank of answers."""

from dataclasses import dataclass, field

from courseware.authoring.proving.judge import Judge, OrdinaryJudge
from courseware.authoring.proving.mistakes import Coincidence, coincidences
from courseware.authoring.proving.proof_folder import Answer, read_answers, read_equivalent
from courseware.course import Course
from courseware.course.bank import BANK, UNSEEN
from courseware.mends.mutants import Mutant, mutants
from courseware.model.coursework import Coursework, Exercise, Role, Way
from courseware.model.pieces import words_of

PLACES = {BANK: "the bank", UNSEEN: "the unseen batch"}


@dataclass(frozen=True)
class Marking:
    answer: Answer
    share: float  # of the exercise's marks, a mend's included
    is_unwarned: bool  # wrong, but passing the visible tests


@dataclass
class Proof:
    batches: dict[str, list[Marking]] = field(default_factory=dict)
    mutants: int = 0
    equivalent: int = 0  # survivors that are listed with a reason
    survivors: list[Mutant] = field(default_factory=list)  # the others
    needless: list[str] = field(default_factory=list)  # listed, but not survivors
    misjudged: list[str] = field(default_factory=list)
    coincidences: list[Coincidence] = field(default_factory=list)

    @property
    def holds(self) -> bool:
        return not (self.survivors or self.misjudged)


def changed_line(edit: Mutant) -> str:
    """A mutant as it is shown, and as the list of equivalent ones gives it."""
    return words_of(edit.after) or f"# dropped: {words_of(edit.before)}"


def provable(coursework: Coursework) -> list[Exercise]:
    """The exercises that tests can see. In an ordinary assignment, later tests may see any."""
    return [
        exercise
        for exercise in coursework.exercises
        if exercise.answer.role is Role.ANSWER and exercise.answer.cell_type == "code"
        if exercise.tests or (coursework.way is Way.ORDINARY and not exercise.by_person)
    ]


def prove_exercise(course: Course, coursework: Coursework, exercise: Exercise) -> Proof:
    proof, model = Proof(), exercise.answer
    listed = read_equivalent(course, coursework, exercise)
    judge = (Judge if coursework.way is Way.EXAMINED else OrdinaryJudge)(
        course, coursework, exercise
    )

    edits = {edit.source: edit for edit in mutants(model.source, model.released)}
    surviving = [edits[source] for source in judge.survivors(list(edits))]
    proof.survivors = [edit for edit in surviving if changed_line(edit) not in listed]
    proof.mutants, proof.equivalent = len(edits), len(surviving) - len(proof.survivors)
    proof.needless = sorted(listed - {changed_line(edit) for edit in surviving})

    for batch in (BANK, UNSEEN):
        answers, proof.batches[batch] = read_answers(course, coursework, exercise, batch), []
        for answer, (marked, is_unseen) in zip(answers, judge.mark([a.source for a in answers])):
            lost = {exercise.criteria.get(test, test) for test in marked.failed}
            if complaint := answer.complaint(lost):
                proof.misjudged.append(f"In {PLACES[batch]}, {answer.name} {complaint}.")
            share = sum(marked.scores[test.name] for test in exercise.tests) / (
                exercise.points or 1
            )
            is_unwarned = not answer.is_right and (is_unseen or not lost)
            proof.batches[batch].append(Marking(answer, share, is_unwarned))

    if coursework.way is Way.EXAMINED:
        answers = [one.answer for markings in proof.batches.values() for one in markings]
        wrong = {answer.source: answer.name for answer in answers if not answer.is_right}
        wrong |= {source: f"`{changed_line(edit)}`" for source, edit in edits.items()}
        proof.coincidences = coincidences(judge, wrong)
    return proof
