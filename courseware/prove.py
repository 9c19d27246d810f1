"""`courseware prove`: show which wrong answers a coursework's tests would let through."""

from statistics import mean

from courseware.authoring.proving import (
    PLACES,
    Marking,
    Proof,
    changed_line,
    provable,
    prove_exercise,
)
from courseware.authoring.proving.proof_folder import require_known_files
from courseware.console import plural, say
from courseware.course import Course
from courseware.course.bank import BANK
from courseware.errors import CourseError
from courseware.examining import pool
from courseware.model.pieces import words_of

SOME_CREDIT = 0.3


def prove(course: Course, names: list[str] | None = None) -> bool:
    courseworks = [course.coursework(name) for name in dict.fromkeys(names or course.names)]
    exercises = [(cw, exercise) for cw in courseworks for exercise in provable(cw)]
    if not exercises:
        raise CourseError("There is no autograded answer to prove.")
    for coursework in courseworks:
        require_known_files(course, coursework, [e.id for e in provable(coursework)])
    pool.require_confinement(course.settings)
    proofs = []
    with pool.local_pool(pool.local_jobs(None, 1024)) as (executor, _):
        running = [executor.submit(prove_exercise, course, *pair) for pair in exercises]
        for (coursework, exercise), future in zip(exercises, running):
            proofs.append(proof := future.result())
            _show(f"{coursework.name} {exercise.id}", proof)
    _sum_up(proofs)
    return all(proof.holds for proof in proofs)


def _show(title: str, proof: Proof) -> None:
    sign = "✗" if not proof.holds else "✓" if proof.mutants or proof.batches[BANK] else "?"
    say(f"{sign} {title}: {_counts([proof])}")
    lines = []
    for before in dict.fromkeys(edit.before for edit in proof.survivors):
        afters = [changed_line(edit) for edit in proof.survivors if edit.before == before]
        lines += ["No test noticed a change of", f"  {words_of(before)}"]
        lines += ["to" if len(afters) == 1 else "to any of", *(f"  {after}" for after in afters)]
    lines += proof.misjudged
    for batch, markings in proof.batches.items():
        names = [one.answer.name for one in markings if one.is_unwarned]
        lines += [f"In {PLACES[batch]}, {n} passes the visible part of every test." for n in names]
    lines += [f"Listed as equivalent, but is not a survivor: {line}" for line in proof.needless]
    for found in proof.coincidences:
        lines.append(f'"{found.mistake}" is said of answers that differ on other cases:')
        lines += [f"  {name}" for name in found.answers]
        lines.append("If it is untrue of one, list that mistake on a case that tells them apart.")
    for line in lines:
        say(f"    {line}")


def _counts(proofs: list[Proof]) -> str:
    mutants, equivalent = sum(p.mutants for p in proofs), sum(p.equivalent for p in proofs)
    caught = mutants - equivalent - sum(len(proof.survivors) for proof in proofs)
    rights = [one.answer.is_right for proof in proofs for one in proof.batches[BANK]]
    parts = [f"{caught} of {plural(mutants, 'mutant')} caught" if mutants else "nothing to mutate"]
    parts += [f"{equivalent} listed as equivalent"] if equivalent else []
    parts += [f"{sum(rights)} right and {rights.count(False)} wrong in the bank"] if rights else []
    return ", ".join(parts)


def _sum_up(proofs: list[Proof]) -> None:
    say(f"\nIn all: {_counts(proofs)}.")
    for batch in PLACES:
        _compare(PLACES[batch], [one for proof in proofs for one in proof.batches[batch]])
    if survivors := sum(len(proof.survivors) for proof in proofs):
        say(
            f"{plural(survivors, 'mutant')} survived. Add a case that each fails or, if it is "
            "still a right answer, list it with the reason in proof/equivalent.toml."
        )
    if misjudged := sum(len(proof.misjudged) for proof in proofs):
        say(f"The tests misjudged {plural(misjudged, 'answer')}.")


def _compare(place: str, markings: list[Marking]) -> None:
    """Print our marks for the wrong answers, beside the shares that a reader gave them."""
    if not (wrong := [one for one in markings if not one.answer.is_right]):
        return
    unwarned = sum(one.is_unwarned for one in wrong)
    lines = [f"Wrong answers that pass the visible part of every test: {unwarned} of {len(wrong)}."]
    pairs = [(one.share, one.answer.share) for one in wrong if one.answer.share is not None]
    if pairs:
        difference = mean(abs(ours - theirs) for ours, theirs in pairs)
        worth_credit = [ours for ours, theirs in pairs if theirs >= SOME_CREDIT]
        generous = sum(round(ours - theirs, 6) >= SOME_CREDIT for ours, theirs in pairs)
        lines += [
            f"Mean difference from a reader's share: {difference:.2f}, over {len(pairs)}.",
            f"Nothing, where a reader gives {SOME_CREDIT} or more: "
            f"{worth_credit.count(0)} of {len(worth_credit)}.",
            f"At least {SOME_CREDIT} more than a reader gives: {generous} of {len(pairs)}.",
        ]
    say(f"In {place}, of {plural(len(markings), 'answer')}:", lines)
