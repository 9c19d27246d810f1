"""Small, general edits of Python code, for hints at home and for mends in marking.

An edit splices the text, so the rest stays as it was typed. Nothing here runs any code, or knows
any right answer.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice

from checks.edits import names, repertoire, syntax
from checks.edits.code import Change, Code, spliced, syntax_error
from checks.edits.repertoire import EditDoubt

MAX_CHARACTERS, MAX_EDITS = 20_000, 5_000


@dataclass(frozen=True)
class Edit:
    kind: str  # in plain words, free of the student's code
    source: str  # all of the edited code
    line: int  # the first that it changes, or that it adds a line below, counted from 1
    doubt: EditDoubt = EditDoubt.SELDOM


def edits_of(source: str, name: str, known: Collection[str] = ()) -> Iterator[Edit]:
    """Yield the single edits that might mend `name`, or a helper of it, the likeliest first.

    `known` holds the names that other cells bind. An answer that shows no method gets none.
    """
    source = source.replace("\r\n", "\n").replace("\r", "\n")
    seen = {source}
    found = _changes(source, name, known) if len(source) <= MAX_CHARACTERS else ()
    for kind, doubt, change in islice(found, MAX_EDITS):
        if (edited := spliced(source, change)) not in seen:
            seen.add(edited)
            start, end, _ = min(change)
            line = source.count("\n", 0, start) + 1
            if start < end and source[start] == "\n":  # a removal starts on the line above
                line += 1
            yield Edit(kind, edited, line, doubt)


def _changes(
    source: str, name: str, known: Collection[str]
) -> Iterator[tuple[str, EditDoubt, Change]]:
    if error := syntax_error(source):
        fixes = [(kind, [splice]) for kind, splice in syntax.repairs(source, error)]
    elif (code := Code(source, known)).shows_method(name):
        for kind, change in repertoire.changes(code, code.walk(code.drawn_on(name))):
            yield kind.name, kind.doubt, change
        return
    else:
        fixes = [("the name that it is given", change) for change in names.renamed(code, name)]
        fixes += [(repertoire.MISSPELT, change) for change in names.unread_parameters(code, name)]
    for words, change in fixes:
        mended = spliced(source, change)
        if not syntax_error(mended) and Code(mended, known).shows_method(name):
            yield words, EditDoubt.SELDOM, change
