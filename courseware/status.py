"""`courseware status`: where each coursework stands, and the one thing to do next."""

from collections import Counter

from courseware.console import say
from courseware.course import Course
from courseware.errors import CourseError
from courseware.lms.past_exports import ExportLog
from courseware.marks.gradebook import open_gradebook
from courseware.marks.results import State, cohort
from courseware.marks.upload import Gate, Hold, Reason

MOST_LISTED = 10  # under one heading, unless the coursework is named


def status(course: Course, names: list[str] | None = None) -> None:
    for name in names or []:
        course.draft(name, outline=True)  # an unknown name is a mistake in the command
    for number, name in enumerate(names or course.names):
        if number:
            say("")
        try:
            _describe(course, name, in_full=bool(names))
        except CourseError as error:  # which says what to do
            say(str(error) if str(error).startswith(name) else f"{name}: {error}")


def _describe(course: Course, name: str, in_full: bool) -> None:
    coursework = course.coursework(name)
    if not (results := list(cohort(course, coursework))):
        say(f"{name}: nothing is collected.\nNext: run `courseware collect {name}`.")
        return
    counts, held = Counter[str](), list[tuple[str, Hold]]()
    with open_gradebook(course) as gradebook:
        gate, exports = Gate(gradebook, coursework), ExportLog(gradebook, coursework)
        for result in results:
            holds = gate.holds_at_last_export(result)
            if exports.has_page_of(result):  # as with --pages-now
                holds = [hold for hold in holds if hold.reason.holds_mark]
            held += [(result.label, hold) for hold in holds]
            reasons = [hold.reason for hold in holds if hold.reason.holds_mark]
            counts["marked"] += result.state is not State.STALE
            if not reasons:
                counts["exported" if exports.has_mark_of(result) else "ready"] += 1
                counts["pages"] += not holds and not exports.has_page_of(result)
            elif all(reason.awaits_marker for reason in reasons):
                counts["waiting"] += 1
            elif Reason.NOT_MARKED not in reasons:
                counts["held"] += 1
        lists = gate.describe(held)
    say(
        f"{name}: {len(results)} collected, {counts['marked']} marked, {counts['waiting']} waiting "
        f"for a person, {counts['held']} held, {counts['ready']} ready, "
        f"{counts['exported']} exported."
    )
    for heading, lines in lists.items():
        if not in_full and len(lines) > MOST_LISTED:
            more = f"and {len(lines) - MOST_LISTED} more: see `courseware status {name}`"
            lines = [*lines[:MOST_LISTED], more]
        say(heading, lines)
    is_unsent = bool(counts["ready"] or counts["pages"])
    send = "export {name} --worksheet CSV"
    if any(result.submission.is_from_the_exchange for result in results):
        send = "feedback {name}"
    step = _next_step({hold.reason for _, hold in held}, is_unsent, send)
    say(("\n" if lists else "") + f"Next: {step.format(name=name)}.")


def _next_step(reasons: set[Reason], is_unsent: bool, send: str) -> str:
    """What to do next: marks come first, then sending what is ready, then pages that wait."""
    pressing = [r for r in Reason if r in reasons and (r.needs_attention or r.awaits_marker)]
    if pressing and pressing[0].holds_mark:
        again = ", and export again" if pressing[0].is_the_worksheets else ""
        return pressing[0].way_on + again
    if is_unsent:
        return f"run `courseware {send}`"
    if pressing:
        return f"when the extensions have ended, run `courseware {send}` to send the pages"
    return "upload or release what was last written, if you have not yet"
