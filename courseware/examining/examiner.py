"""Mark a submission: repair each notebook, make the passes through it, and record the marks."""

from courseware.errors import OurFault, faults_as_ours
from courseware.examining import verdicts, wording
from courseware.examining.findings import Attempt, Findings
from courseware.examining.marked_notebook import marked_notebook
from courseware.examining.passes import Passes
from courseware.examining.plan import Stage, next_pass
from courseware.examining.recording import outcome_of
from courseware.examining.surveying import Surveyor
from courseware.examining.tester import Tester
from courseware.model.coursework import Coursework, Exercise, Json, Way, digest
from courseware.model.job import Job
from courseware.model.pieces import Piece, words_of
from courseware.model.record import Outcome
from courseware.model.statements import binds, reads, statements
from courseware.sandbox.connection import Connection
from courseware.submissions.repair import Astray, ExerciseWork, Repaired, repair


def mark(job: Job, connection: Connection) -> Json:
    coursework, notes, everything = job.coursework, list(job.notes), Findings()
    tester = Surveyor(coursework) if job.surveys else Tester(coursework)
    homes: dict[Piece, str] = {}
    outcomes: dict[str, Outcome] = {}
    for name in coursework.notebooks:
        submitted = job.submitted(name)
        repaired = repair(coursework, name, submitted or [])
        findings = Findings(refusal=everything.refusal)
        if submitted is None:
            findings.attempts = [_not_handed_in(exercise) for exercise in repaired.work]
        else:
            _examine(coursework, repaired, connection, tester, findings)
            findings.passed_when_saved = _passed_when_saved(repaired, submitted)
            notes += repaired.notes
        for exercise, work in repaired.work.items():
            outcomes[exercise.id] = _outcome(exercise, work, findings, submitted is not None)
        connection.setting.copied |= findings.made  # as in nbgrader, the next notebook finds them
        homes |= dict.fromkeys(repaired.pieces, name)
        everything.outputs |= findings.outputs
        everything.attempts += findings.attempts
        everything.refusal = findings.refusal
    notebook = marked_notebook(coursework, homes, everything, notes, outcomes)
    if isinstance(tester, Surveyor):
        notebook["metadata"]["survey"] = tester.survey
    return notebook


def _examine(
    coursework: Coursework,
    repaired: Repaired,
    connection: Connection,
    tester: Tester,
    findings: Findings,
) -> None:
    """Make each pass. Ordinary follow-through only tells what an early mistake has cost."""
    passes, current = Passes(coursework, repaired, connection, tester, findings), None
    is_ordinary = coursework.way is Way.ORDINARY
    while current := next_pass(passes.plan, findings.attempts, current):
        if is_ordinary and current.stage > Stage.FAILED:
            continue
        try:
            with faults_as_ours():
                passes.make(current)
        except OurFault as fault:
            if current.stage is Stage.OWN:
                raise
            findings.faults |= {exercise.id: str(fault) for exercise in current.exercises}
    if is_ordinary:
        findings.uncounted = findings.kept
        findings.attempts = [attempt for attempt in findings.attempts if not attempt.replaced]
    code = [piece.source for piece in repaired.pieces if piece.cell_type == "code"]
    read = {name for source in code for name in reads(source)}
    findings.never_bound = read.difference(*map(binds, code))


def _not_handed_in(exercise: Exercise) -> Attempt:
    verdict = verdicts.NotAnswered(is_handed_in=False)
    return Attempt(exercise, "", {test.name: verdict for test in exercise.tests})


def _passed_when_saved(repaired: Repaired, submitted: list[Piece]) -> set[str]:
    clean = {words_of(piece.source) for piece in submitted if piece.ran_cleanly}
    tests = (test for exercise in repaired.work for test in exercise.tests)
    return {t.name for t in tests if words_of(t.released) in clean and statements(t.released)}


def _outcome(
    exercise: Exercise, work: ExerciseWork, findings: Findings, is_handed_in: bool
) -> Outcome:
    answer = digest([(piece.source, piece.attachments) for piece in work.pieces])
    outcome = outcome_of(exercise, findings, answer, work.is_blank or not is_handed_in)
    kept = findings.kept.get(exercise.id)
    if exercise.by_person:
        outcome["scores"][exercise.id] = None if is_handed_in and not work.is_surely_blank else 0
    elif kept and kept.code and kept.code != work.answer.source:
        outcome["code"] = kept.code
    if work.astray is Astray.ELSEWHERE:
        outcome["referral"] = wording.ELSEWHERE
    elif work.astray is Astray.TYPED and kept and not kept.passed:
        outcome["referral"], outcome["notes"] = wording.TYPED, [wording.NOTE_OF_TYPING]
    return outcome
