"""`courseware feedback`: one self-contained page for each student."""

from courseware.console import plural, say
from courseware.course import Course
from courseware.lms.feedback_files import ORPHANS, page_of, withdraw, withdraw_orphans, write_page
from courseware.marks.results import State, cohort, no_marks
from courseware.pages.feedback_page import fault_log


def feedback(course: Course, name: str) -> bool:
    """Return whether every submission has been marked, and has its whole page."""
    results = list(cohort(course, coursework := course.coursework(name)))
    marked = [result for result in results if result.state is not State.STALE]
    outdated = [r.label for r in results if r.state is State.STALE and withdraw(page_of(r))]
    say("These pages were out of date, and have been removed:", outdated)
    if not marked:
        raise no_marks(results, name)
    say(ORPHANS, withdraw_orphans(course, coursework))
    for number, result in enumerate(marked, start=1):
        write_page(result)
        if number % 50 == 0:
            say(f"[{number}/{len(marked)}]")
    stale = [result.label for result in results if result.state is State.STALE]
    provisional = sum(result.state is not State.COMPLETE for result in marked)
    say("No page was written for these, which are not marked yet or have changed:", stale)
    where = f"{course.feedback.name}/STUDENT/{name}/{name}.html"
    say(f"Wrote {plural(len(marked), 'page')} ({provisional} provisional) as {where}.")
    say(f"Next: run `courseware {'mark' if stale else 'export'} {name}`.")
    return not stale and not any(fault_log(result).exists() for result in marked)
