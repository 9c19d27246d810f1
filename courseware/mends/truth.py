"""Whether a mend is true, and so is shown. One that passes may only make up for the mistake.

A true mend corrects the step at which the student's values part from a right answer's, and
nothing else. So the right steps before it stand, the step itself now gives a right value, the steps
after it still matter, and the whole agrees with the model answer on fresh inputs.
"""

import ast
import re

from checks.edits.code import Code, Node, names_in
from checks.edits.expressions import SIZE
from checks.edits.moves import LOOPS
from checks.edits.repertoire import FACTOR, OUT_BY_ONE, EditDoubt
from courseware.mends import words
from courseware.mends.bench import Probe, Seen
from courseware.mends.guide import Guide
from courseware.mends.idle import Idle, operands
from courseware.mends.tracing import Traced
from courseware.mends.versions import BORROWED, Version

# The share of fresh inputs on which a mend may still be wrong, for another fault of the student's.
MAY_MISS, MAY_MISS_IF_DOUBTFUL = 0.4, 0.05
INFINITY = re.compile(r"""-?(np\.inf|float\("inf"\))""")  # a sound start for the best so far
MOST_TAKEN, MOST_REPLACED = 12, 2  # of the student's words, by one edit and by a borrowed one


class StepComparison:
    """The steps of a mended answer, beside those of the student's and of the right answers."""

    def __init__(self, version: Version, old: Traced, new: Traced, guide: Guide, probe: Probe):
        self._version, self._old, self.new, self._guide = version, old, new, guide
        self._right, self._sound = guide.values(probe), guide.sound_values(probe)
        self._result = guide.result(probe).values
        self._written = {ast.dump(node) for node in old.parts}
        self._changed = [part for part in new.parts if ast.dump(part) not in self._written]

    @property
    def strange_steps(self) -> int:
        """How many give a value that no right answer has. The later the edit, the more stay."""
        return len({self.new.first(part) for part in self.new.parts if self._is_strange(part)})

    def _is_strange(self, part: Node) -> bool:
        return self.new.first(part) > 0 and self._right.keys().isdisjoint(self.new.values(part))

    def _undoes_its_operands(self, part: Node) -> bool:
        """Whether it only gives again a value from within itself, as `n * (x / n)` does."""
        within = (self.new.first(inner) for inner in ast.walk(part) if inner is not part)
        # A small whole number may well come up twice, but not from adding one to it.
        is_telling = self.new.first(part) > 0 or OUT_BY_ONE in self._version.kinds
        return is_telling and self.new.first(part) in filter(None, within)

    def leaves_earlier_steps(self) -> bool:
        """Whether it still comes by each right value that the student's code did."""
        old, stated = self._old, self._guide.code(self._guide.rights[0])
        for name in self._guide.asked.functions:  # the arguments are the first values of all
            if _signature(self.new.code, name) not in (
                _signature(c, name) for c in (old.code, stated)
            ):
                return False
        if _altered_arguments(self.new) - _altered_arguments(old):
            return False
        if self._result in old.held:
            return True  # only what comes after the result is wrong
        parts = old.parts
        if all(self.new.first(part) in self._sound for part in self._changed):
            # A right value may give way to a later one, as a sum does to the mean.
            kept = set(map(ast.dump, self.new.parts))
            parts = [part for part in parts if ast.dump(part) in kept]
        return self._sound.intersection(map(old.first, parts)) <= self.new.held

    def corrects_the_step(self) -> bool:
        """Whether each step that it adds starts from a right value, and each changed gives one."""
        version, new = self._version, self.new
        brought = {word for step in version.way if not step.taken for word in step.brought}
        for part in self._changed:
            going_in = [one for one in operands(new.code, part) if ast.dump(one) in self._written]
            is_added = words.words(part)[-1:] and words.words(part)[-1] in brought
            is_reshaped = new.first(part) in map(new.first, going_in)
            if is_added and not is_reshaped and FACTOR not in version.kinds:
                if any(map(self._is_strange, going_in)):
                    return False
            if isinstance(part, ast.BinOp) and is_added and self._undoes_its_operands(part):
                return False
        outermost = [part for part in self._changed if isinstance(new.code.parent[part], ast.stmt)]
        strange = [
            p for p in outermost if self._is_strange(p) and new.first(p) not in self._old.held
        ]
        if version.doubts and any(not INFINITY.fullmatch(new.code.text(p)) for p in strange):
            return False
        # Where the values are too plain to tell, a doubtful edit must read more like an answer.
        is_told = any(new.first(part) > 0 and not self._is_strange(part) for part in self._changed)
        return (
            is_told
            or self._result > 0
            or all(
                self._guide.distance(step.words) < self._guide.distance(step.parent.words)
                for step in version.way
                if step.parent and step.doubt is not EditDoubt.SELDOM
            )
        )

    def changes_nothing_else(self) -> bool:
        """Whether it keeps the student's way of working, and rests on one long shot at most."""
        way, old, new = self._version.way, self._old.code, self.new.code
        long_shots = [step for step in way if step.doubt is EditDoubt.OFTEN]
        if len(long_shots) > 1 and any(step.kind != FACTOR for step in long_shots):
            return False
        for step in way:
            if len(step.taken) > (MOST_REPLACED if step.kind == BORROWED else MOST_TAKEN):
                return False
        keeps_updates = len(new.lines) != len(old.lines) or _updates(new) >= _updates(old)
        return keeps_updates or not self._version.doubts

    def keeps_later_steps(self, idle_before: Idle | None, idle: Idle) -> bool:
        """Whether no code is left without effect, unless it was so before or right answers are."""
        old, new = self._old.code, self.new.code
        brought = {word for step in self._version.way for word in step.brought}
        were_idle = [one.node for one in idle_before.parts] if idle_before else []
        if not (idle_before or self._version.doubts):  # none of it had any effect
            were_idle = [old.tree]
        excused = {ast.dump(inner) for node in were_idle for inner in ast.walk(node)}
        unreached = [one.node for one in idle.parts if one.is_whole]
        if _returns(new.tree) > _returns(old.tree) and _returns(*unreached):
            return False  # a new `return` goes round one of the student's
        loops = [node for node in new.walk(new.tree.body) if isinstance(node, LOOPS)]
        for part in (part for part in self._changed if self.new.first(part) == self._result > 0):
            if any(new.scope[o] is new.scope[part] and o.lineno > part.lineno for o in loops):
                return False  # it has the result before the student's loop begins
        for one in idle.parts:
            text, value = new.text(one.node), getattr(one.node, "value", one.node)
            is_spare_size = text in old.source and SIZE.fullmatch(text.rpartition("= ")[2])
            # Such as zeros that are now all overwritten, but whose shape is still needed.
            is_assigned = one.is_whole and isinstance(new.parent[one.node], ast.Assign)
            is_only_room = is_assigned and brought.isdisjoint(one.words)
            if ast.dump(one.node) in excused or is_spare_size or is_only_room:
                continue
            if not one.is_whole:
                is_own_call = isinstance(one.node, ast.Call) and brought.isdisjoint(one.words)
                if not is_own_call:
                    return False
            elif brought or text not in old.source or not isinstance(one.node, ast.Assign):
                usual = self._sound if isinstance(one.node, ast.stmt) else self._right
                lines = map(new.text, one.node.body) if isinstance(one.node, ast.If) else [text]
                is_done_elsewhere = all(new.source.count(line) > 1 for line in lines)
                if self.new.first(value) not in usual and not is_done_elsewhere:
                    return False
        return True


def _updates(code: Code) -> int:
    """How many statements work a variable out from itself."""
    return sum(
        isinstance(step, ast.AugAssign) or bool(names_in(*step.targets) & names_in(step.value))
        for step in ast.walk(code.tree)
        if isinstance(step, ast.Assign | ast.AugAssign)
    )


def _returns(*nodes: Node) -> int:
    return sum(isinstance(inner, ast.Return) for node in nodes for inner in ast.walk(node))


def _signature(code: Code, name: str) -> str:
    return ast.dump(code.functions[name].args) if name in code.functions else ""


def _altered_arguments(traced: Traced) -> set[str]:
    code = traced.code
    names = [node for node in code.walk(code.tree.body) if isinstance(node, ast.Name)]
    rebound = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    given = (node for node in names if node.id in code.parameters(node) and node.id not in rebound)
    return {node.id for node in given if len(set(traced.values(node))) > 1}


def agrees_in_type(row: dict[Probe, Seen], guide: Guide) -> bool:
    """Whether a plain result keeps to one type where the model's does, since False equals 0."""
    results = ((guide.result(probe), seen.result) for probe, seen in row.items())
    pairs = {(a.type, b.type) for a, b in results if b and a.values == b.values < 0}
    return len(pairs) == len(dict(pairs))


def agrees_on_fresh_inputs(
    version: Version, before: list[Seen], missed: set[Probe], guide: Guide
) -> bool:
    """Whether it is right on enough fresh inputs, and on all that were right `before`."""
    if any(guide.is_right(seen, p) for p, seen in zip(guide.probes, before) if p in missed):
        return False
    allowed = MAY_MISS_IF_DOUBTFUL if version.doubts or version.depth > 1 else MAY_MISS
    return len(missed.intersection(guide.fresh)) <= allowed * len(guide.fresh)
