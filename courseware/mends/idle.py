"""Find the code that makes no difference to any result: spare guesses, and what a mend disables."""

import ast
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from checks.edits.code import Code, Node, Splice, spliced
from checks.edits.expressions import is_value
from checks.edits.moves import subject
from courseware.mends import words
from courseware.mends.bench import Probe, Seen
from courseware.mends.guide import Guide
from courseware.mends.tracing import Traced
from courseware.sandbox.trial_runs import SPOIL

MAX_TRIED = 600


class Part(NamedTuple):
    node: Node
    words: list[str]  # those that do nothing: all the node's, or all but an operand's
    is_whole: bool


class Idle:
    """The outermost parts of some code that do nothing."""

    def __init__(self, code: Code, parts: list[Part]) -> None:
        self.code, self.parts = code, parts
        self.words = Counter(word for part in parts for word in part.words)
        inside = {node for part in parts if part.is_whole for node in ast.walk(part.node)}
        self.live = {ast.dump(node) for node in code.walk(code.tree.body) if node not in inside}


def idle_parts(code: Code, guide: Guide) -> Idle:
    """Find idle code: take out each statement, spoil each value and skip each operation."""
    probes = guide.probes
    trials = list(_trials(code))[:MAX_TRIED]
    (usual,) = guide.bench.run([code.source], probes)

    def results(row: list[Seen]) -> list[object]:
        found = (seen.result for seen in row)
        return [one if guide.prints or not one else one._replace(printed=0) for one in found]

    for some in (slice(0, 1), slice(1, 5), slice(5, None)):  # most differ at once
        if trials and probes[some]:
            rows = guide.bench.run([spliced(code.source, [s]) for _, s in trials], probes[some])
            # A part whose loss only makes the result more like the model's is no use either.
            same = [results(usual[some])]
            if all(map(guide.is_right, usual[some], probes[some])):
                same.append(results([guide.expected[probe] for probe in probes[some]]))
            trials = [trial for trial, row in zip(trials, rows) if results(row) in same]
    found, covered = [], set[Node]()
    for idle, _ in trials:  # from the outside in
        if idle.node not in covered:
            found.append(idle)
            covered.update(ast.walk(idle.node) if idle.is_whole else [idle.node])
    return Idle(code, found)


def behind_right_results(own: Traced, guide: Guide, probe: Probe) -> set[Node]:
    """The nodes that go into those of several results which are right already."""
    code, wanted = own.code, guide.traced(probe)[0].results
    right = {value for value in own.results if value > 0 and value in wanted}
    if not right or right.issuperset(wanted):
        return set()
    parts = own.parts[:MAX_TRIED]
    spoilt = [spliced(code.source, [_spoiling(code, part)]) for part in parts]
    rows = guide.bench.run(spoilt, [probe], inside=1)
    cleared: set[Node] = set()
    for part, (seen,) in zip(parts, rows):
        if seen.result and not right.issubset(seen.values.get("result", ())):
            cleared |= {part, *(n for n in ast.walk(part) if n not in own.parts)}
    return cleared


def _spoiling(code: Code, node: Node) -> Splice:
    return code.put(node, f"{SPOIL}({code.text(node)})")


def _trials(code: Code) -> Iterator[tuple[Part, Splice]]:
    nodes = code.walk(code.tree.body)
    for node in sorted(nodes, key=lambda node: (code.span(node).start, -code.span(node).end)):
        whole = Part(node, words.words(node), True)
        if code.is_step(node) and not code.text(node).startswith("elif"):
            yield whole, code.put(node, "pass")
        elif is_value(code, node) and not isinstance(node, ast.Name):
            yield whole, _spoiling(code, node)
            for operand in operands(code, node):
                rest = words.without(whole.words, words.words(operand))
                yield Part(node, rest, False), code.put_node(node, operand)


def operands(code: Code, node: Node) -> list[Node]:
    """What an operation works on."""
    match node:
        case ast.BinOp(left, _, right):
            return [left, right]
        case ast.UnaryOp(operand=part) | ast.Attribute(part, "T"):
            return [part]
        case ast.Subscript(part, ast.Slice()):
            return [part]
    return [inner] if (inner := subject(code, node)) else []
