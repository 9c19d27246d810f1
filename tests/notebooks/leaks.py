"""What a student must not be shown, taken from the source so that no list can go out of date."""

import html
import json
import re


def telling_lines(source, longer_than=25):
    return {line.strip() for line in source.split("\n") if len(line.strip()) > longer_than}


def leaks(page, coursework, submitted):
    """The lines of hidden tests, and of model answers to what was left blank, that a page shows."""
    own = "\n".join("".join(cell["source"]) for cell in json.loads(submitted)["cells"])
    secret = [test for exercise in coursework.exercises for test in exercise.tests]
    secret += [e.answer for e in coursework.exercises if e.answer.released in own]
    known = squeezed("".join([own, *(cell.released for cell in coursework.cells)]))
    shown = squeezed(html.unescape(re.sub(r"<[^>]*>", "", page)))  # code is in coloured pieces
    lines = set().union(*(telling_lines(cell.source) for cell in secret))
    return sorted(x for x in lines if squeezed(x) in shown and squeezed(x) not in known)


def squeezed(text):
    return "".join(text.split())
