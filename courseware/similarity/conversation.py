"""What `courseware explain --questions` prints."""

import ast
from dataclasses import replace
from itertools import count

from courseware.errors import CourseError, Unmarkable
from courseware.examining import hosts as examiners
from courseware.model.coursework import Way
from courseware.model.job import AskQuestions
from courseware.model.questions import CodeQuestion
from courseware.similarity.shortlist_table import exercises_named
from courseware.submissions.submission import Submission

SOURCE = "Each answer comes from running their own code, right or wrong, to 4 significant figures."
LACKING = (
    "A question needs a function of their own that works something out, and that returns a value "
    "in good time for the inputs of its visible test."
)


def questions_text(submission: Submission, only: str | None = None) -> str:
    course, coursework, student = submission.course, submission.coursework, submission.student
    if coursework.way is not Way.EXAMINED:
        raise CourseError(f"Questions need an examined coursework, and {coursework.name} is not.")
    try:
        job = submission.job()
    except Unmarkable as problem:
        return f"There are no questions, since the work of {student} cannot be read. {problem}"
    named = exercises_named(course, coursework, student)
    asking = AskQuestions(frozenset(named), only)
    # Small inputs need little time, and a lecturer is waiting.
    limits = replace(job.limits, call_seconds=0.5, cell_seconds=3, submission_seconds=8)
    try:
        reply = examiners.examine(replace(job, limits=limits, asking=asking))
    finally:
        examiners.stop_all()
    found: list[CodeQuestion] = reply["questions"]
    if not found:
        return f"The code of {student} gives no good question. {LACKING}"
    lines = [f"Questions for {student} on {coursework.name}", SOURCE]
    numbers = count(1)
    for exercise in coursework.exercises:
        if some := [question for question in found if question["exercise"] == exercise.id]:
            why = " (named in the shortlist)" if exercise.id in named else ""
            lines += ["", exercise.title + why, ""]
            lines += _numbered(some[0]["source"])
        for question in some:
            lines += ["", f"{next(numbers)}. {_call(question)}", f"   {question['text']}"]
            lines.append(f"   Answer: {question['answer']}")
    if len(found) < 3:
        lines += ["", f"Their code gives no other good question. {LACKING}"]
    return "\n".join(lines)


def _call(question: CodeQuestion) -> str:
    arguments = question["arguments"]
    if len("".join(arguments)) > 50:
        arguments = [f"\n       {argument}" for argument in arguments]
    return f"Take the call {question['function']}({', '.join(arguments)})".replace(" \n", "\n")


def _numbered(source: str) -> list[str]:
    """Its functions without their docstrings, and with the cell's own line numbers."""
    lines, shown = source.expandtabs(4).split("\n"), set[int]()
    for node in ast.parse(source).body:
        if isinstance(node, ast.FunctionDef):
            shown |= set(range(node.lineno, (node.end_lineno or 0) + 1))
            if ast.get_docstring(node) and (words := node.body[0]).lineno > node.lineno:
                shown -= set(range(words.lineno, (words.end_lineno or 0) + 1))
    return [f"  {n:>3}  {lines[n - 1]}" for n in sorted(shown) if lines[n - 1].strip()]
