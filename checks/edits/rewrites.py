"""Slips that are easiest to give as patterns. rewrite_tables.py explains the letters."""

import ast

from checks.edits.code import Code, Node
from checks.edits.expressions import is_outcome, is_result, is_value
from checks.edits.rewrite_tables import rewriting


def _is_worked_out(code: Code, node: Node) -> bool:
    return is_value(code, node) and not isinstance(node, ast.Name | ast.Compare)


def _is_variable(code: Code, node: Node) -> bool:
    return isinstance(node, ast.Name) and is_value(code, node)


def _is_counter(code: Code, node: Node) -> bool:
    return _is_variable(code, node) and node.id in code.counters(node)


def _is_looped_over(code: Code, node: Node) -> bool:
    return getattr(code.parent[node], "iter", None) is node


def _is_unpacked(code: Code, node: Node) -> bool:
    return _is_looped_over(code, node) and isinstance(code.parent[node].target, ast.Tuple)


def _is_statement(code: Code, node: Node) -> bool:
    return isinstance(code.parent[node], ast.Expr)


def _is_condition(code: Code, node: Node) -> bool:
    return getattr(code.parent[node], "test", None) is node


def _is_bare_condition(code: Code, node: Node) -> bool:
    return _is_condition(code, node) and isinstance(node, ast.Name)


def _is_returned(code: Code, node: Node) -> bool:
    return isinstance(code.parent[node], ast.Return)


def _is_table(code: Code, node: Node) -> bool:
    return is_result(code, node) and not {"pd", "pandas"}.isdisjoint(code.known)


slices = rewriting("""
    _[-A:] -> _[:A] | _[A:] | _[:-A]
    _[:-A] -> _[A:] | _[:A]
    _[A:] -> _[:A] | _[:-A] | _[A + 1:]
    _[:A] -> _[A:] | _[-A:] | _[1:A + 1] | A
    _[A:B + 1] -> _[:B] | _[A - 1:B]
    _[A:B] -> _[A - 1:B - 1] | _[A + 1:B + 1]
    _[::2] -> _[1::2]
    _[A::2] -> _[::2]
    _[:] -> _[1:] | _[:-1]
    A[B, :] -> A[:, B]
    A[:, B] -> A[B] | A[np.arange(len(B)), B]
    A[B:] -> A[:, B:]
    A[B] -> A[-1]
""")
ranges = rewriting("""
    range(A) -> range(1, A + 1) | range(1, A) | reversed(range(A)) | range(len(A))
    range(A - 1) -> range(A)
    range(A, B) -> range(A, B + 1) | range(B) | range(A - 1, B - 1) | range(A + 1, B + 1)
    range(A, B + 1) -> range(B)
    range(A, B, -1) -> range(A - 1, B - 1, -1)
""")
looped_over = rewriting("A -> range(A) | range(len(A)) | list(A) | reversed(A)", _is_looped_over)
numbered = rewriting("A -> enumerate(A)", _is_unpacked)
assigned = rewriting("A == B -> A = B", _is_statement)
shapes = rewriting("""
    (A, 1) -> A
    A.zeros(B) -> A.zeros((B, 1))
    A.ones(B) -> A.ones((B, 1))
""")
lists = rewriting("""
    A = A.append(B) -> A.append(B)
    A += A.append(B) -> A.append(B)
    A == A.append(B) -> A.append(B)
    A = A.extend(B) -> A.extend(B)
    A = A.remove(B) -> A.remove(B)
    A = B.sort() -> A = sorted(B)
    A = B.reverse() -> A = B[::-1]
    return A.sort() -> return sorted(A)
    return A.reverse() -> return A[::-1]
    A += B -> A += [B] | A += (B,) | A += 1
    A = A + B -> A = A + [B] | A = A + (B,)
    A + [B] -> A + B | A + (B,)
    A.append(B) -> A.insert(0, B) | A.append(B.copy())
    A.insert(0, B) -> A.append(B)
    A.add(B) -> A.append(B)
    A.pop(B) -> A.remove(B)
    A.remove(B) -> A.pop(B)
    [[A] * B] * C -> [[A] * B for _ in range(C)]
    () -> []
    [] -> ()
    (A,) -> [A]
""")
sorting = rewriting("""
    sorted(A) -> sorted(A, reverse=True)
    sorted(A, key=B) -> sorted(A, key=B, reverse=True)
    A.sort() -> A.sort(reverse=True)
    A.sort(key=B) -> A.sort(key=B, reverse=True)
""")
calling = rewriting("""
    A[B] -> A(B)
    A.sort -> A.sort()
    A.reverse -> A.reverse()
    A.pop -> A.pop()
    (A + B) * C -> A + B * C | A * C + B
    A * (B + C) -> A * B + C
    A * (B - C) -> A * B - C
    (A - B) * C -> A - B * C
    (A - B) / C -> A - B / C
    A / (B + C) -> A / B + C
    A - (B + C) -> A - B + C
""")
emptiness = rewriting("""
    A == () -> len(A) == 0
    A == [] -> len(A) == 0
    A == None -> len(A) == 0
    A == 0 -> len(A) == 0
    A == False -> len(A) == 0
    A != () -> len(A) != 0
    A != [] -> len(A) != 0
    A == [] or () -> len(A) == 0
    A == () or [] -> len(A) == 0
    A is () -> len(A) == 0
    A is [] -> len(A) == 0
""")
logic = rewriting("""
    A > B -> A != B
    A > B / C -> A > 0
    not A -> A is None
    A in B -> A not in B
    A not in B -> A in B
    A or B -> B or A
    A and B -> B and A
    A or B or C -> B or C or A | C or A or B
""")
nothing = rewriting("return None -> return 0 | return [] | return False")
starts = rewriting("""
    A = B -> A = [] | A = 0 | A = -np.inf | A = np.inf
    A = [] -> A = [P]
""")
negation = rewriting("A -> not A", _is_condition)
presence = rewriting("A -> A is not None", _is_bare_condition)
terms = rewriting("A -> V * A | A / V | A - V | A + V | 1 - A | 1 / A | 1 + A", is_outcome)
looked_up = rewriting("A -> V[A]", is_outcome)
positions = rewriting("A -> P[A]", _is_counter)
indexed = rewriting("A -> A[I] | A[0] | A[1] | A[-1] | A[1:] | A[:, None]", _is_variable)
simpler = rewriting("A -> V", _is_worked_out)
returned = rewriting(
    "A -> list(A) | tuple(A) | A[:P] | A, V | V, A | V | len(P) | A == 1", _is_returned
)
tables = rewriting("A -> A.reset_index() | A.reset_index(drop=True) | A.dropna()", _is_table)
