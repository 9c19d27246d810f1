"""`courseware feedback`: one self-contained page for each student."""

from courseware.console import plural, say
from courseware.course import Course
from courseware.lms import feedback_files
from courseware.lms.filling import Filled
from courseware.lms.past_exports import ExportLog
from courseware.marks.gradebook import Gradebook, open_gradebook
from courseware.marks.results import Result, State, cohort, no_marks
from courseware.marks.upload import Gate
from courseware.pages.feedback_page import fault_log


def feedback(course: Course, name: str, pages_now: bool = False) -> bool:
    """Return whether every submission has been marked, and has its whole page."""
    coursework = course.coursework(name)
    with course.lock(), open_gradebook(course) as gradebook:
        results = list(cohort(course, coursework))
        stale = [result for result in results if result.state is State.STALE]
        outdated = [r.label for r in stale if feedback_files.withdraw(feedback_files.folder_of(r))]
        say("These pages were out of date, and have been removed:", outdated)
        if not (marked := [result for result in results if result.state is not State.STALE]):
            raise no_marks(results, name)
        say(feedback_files.ORPHANS, feedback_files.withdraw_orphans(course, coursework))
        gate = Gate(gradebook, coursework, pages_now=pages_now)
        held = [(result, hold) for result in results for hold in gate.holds(result)]
        waiting = {result.submission.student for result, _ in held}
        final = [result for result in marked if result.submission.student not in waiting]
        pages = feedback_files.renew(marked, {r.submission.student for r in final}, every=True)
        _record_for_the_hub(gradebook, gate, final, pages)
        for heading, lines in gate.describe((result.label, hold) for result, hold in held).items():
            say(heading, lines)
    where = f"{course.feedback.name}/STUDENT/{name}/"
    say(f"\nWrote {plural(len(marked), 'page')} ({len(final)} final) into {where}.")
    if any(feedback_files.page_of(r).parent.name == feedback_files.HELD for r in marked):
        say(
            f"One that is held is in {feedback_files.HELD}/ there, so nbgrader will not release it."
        )
    if stale:
        say(f"Next: run `courseware mark {name}`.")
    elif any(result.submission.is_from_the_exchange for result in marked):
        say(f"Next: run `nbgrader release_feedback {name}`.")
    else:
        say(f"Next: run `courseware export {name}`.")
    return not stale and not any(fault_log(result).exists() for result in marked)


def _record_for_the_hub(
    gradebook: Gradebook, gate: Gate, final: list[Result], pages: dict[str, str]
) -> None:
    """Record a hub's pages as an export, since they are all that goes out there."""
    past, sent = ExportLog(gradebook, gate.coursework), Filled(gate)
    for result in final:
        if result.submission.is_from_the_exchange and not past.has_page_of(result):
            sent.exported[result.submission.student] = result
    if sent.exported:
        past.add(sent, pages, written=[])
