"""What would give a student away, on a page that hides names."""

from collections import defaultdict

from courseware.marks.gradebook import Gradebook
from courseware.marks.identity import NOBODY
from courseware.marks.people import in_nbgrader, recall
from courseware.marks.results import Result


def known_as(gradebook: Gradebook, name: str, results: list[Result]) -> dict[str, list[str]]:
    """By student, each name, address and number that would give them or their team away."""
    known, teams = recall(gradebook, name), defaultdict(list)
    for member in known.values():
        teams[member["team"]].append(member)
    found, listed = {}, in_nbgrader(gradebook)
    for submission in (result.submission for result in results):
        student, called = submission.student, submission.receipt.name if submission.receipt else ""
        own = [known.get(student) or listed.get(student, NOBODY)]
        own += [m for team in {called, *(i["team"] for i in own)} - {""} for m in teams[team]]
        signs = [s for i in own for s in (i["name"], i["address"].partition("@")[0], i["number"])]
        found[student] = [student, called, *signs]
    return found
