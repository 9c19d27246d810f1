"""Seeded programs that, between them, use every construct of Python's grammar.

In a template, E stands for any expression, N for a name, and a line of S for a block.
"""

import random
import re

# Python stores some of these under another spelling, and counts columns in bytes.
NAMES = ["x", "x", "y", "np", "helper", "µ", "ﬁt", "ｘ", "é", "变量", "_", "match", "type"]  # noqa: RUF001
ATOMS = ["x", "µ", "0", "1", "2.5", "1e3", "3j", "0x1F", "None", "True", "...", "'é€'", "b'a'"]
OPERATORS = "+ - * / // % ** @ << >> & | ^".split()
COMPARISONS = ["==", "!=", "<", "<=", ">", ">=", "is", "is not", "in", "not in", "and", "or"]
EXPRESSIONS = [
    *(f"(E {symbol} E)" for symbol in OPERATORS + COMPARISONS),
    *r"""(-E) ; (+E) ; (~E) ; (not E) ; (E < E <= E) ; (E if E else E) ; (w := E) ; (lambda: E)
    (lambda v, /, a=E, *b, c=E, **d: E) ; sorted(E, key=lambda v: v) ; N(E, *E, k=E, **E) ; N()
    np.sum(E, axis=0) ; N.shape[0] ; (E).T ; N[E] ; N[E:E, ::E] ; N[*E] ; N[:] ; N[..., None]
    [] ; () ; {} ; [E, *E] ; (E,) ; {E, E} ; {E: E, **E} ; [E for v in x if E] ; {E for v in x}
    {E: E for u, *v in x} ; sum(E for u in x for v in u) ; f"é{x!r:>{y}} {µ=}" ; ("a" 'b')
    (E +↵ E) ; (E  # µ (↵) ; '''é↵  text''' ; len(E) ; range(E, E) ; print(E)""".replace(
        "\n    ", " ; "
    ).split(" ; "),
]
STATEMENTS = [
    *(f"N {symbol}= E" for symbol in OPERATORS),
    *r"""E ; N = E ; N = N = E ; N, *N = E ; [N, (N, N)] = E ; N[E] = E ; N.a = E ; t: E = E
    t: int ; del N, N[E] ; pass ; assert E, E ; raise ; raise E from E ; raise NotImplementedError()
    return ; return E ; return E, E ; import os.path as N, math ; from math import pi as N, e
    from . import N ; N = E;N = E ; N = \↵  E ; if E: N = E ; if E:↵S↵elif E:↵S↵else:↵S
    for N, N in E:↵S↵    break↵else:↵S ; while E:↵S↵    continue↵else:↵S ; with E as N, E:↵S
    with (E as N, E as N):↵S ; try:↵S↵except E as N:↵S↵except:↵S↵else:↵S↵finally:↵S
    try:↵S↵except* E:↵    pass ; @N↵def N(a: E, /, b=E, *c: E, d, e=E, **f) -> E:↵S
    def N(): return E ; def N():↵    "Doc." ; def N():↵    global g↵    g = E
    def N(z):↵    def inner():↵        nonlocal z↵        z = yield E↵        yield from E
    async def N():↵    async with E as N:↵        await N↵    async for N in E:↵        yield
    async def N():↵    return [await v async for v in x] ; @N↵class N(N, metaclass=E):↵    a = 1
    match E:↵    case 1 | -2.5 | "a" | None | np.pi:↵        pass↵    case _ if E:↵        pass
    match E:↵    case [a, *b] | (a, b):↵        N = E↵    case {"k": 0 as a, **b}:↵        pass
    match E, E:↵    case int(a, real=b):↵        return E ; # µ only a remark↵pass""".replace(
        "\n    ", " ; "
    ).split(" ; "),
]
# What a cell may hold around a function, in Jupyter or by mistake.
AROUND = ["", "", "", "%time N = 1", "!ls", "N?", "await N", "from math import *", "\f", "N = ("]
AROUND += ["def µ(v): return v", "µ = lambda v: v", "\tN = 1", "return 1", "type N = int", "\0"]


def filled(template, dice, depth):
    def part(found):
        if found[0] == "N":
            return dice.choice(NAMES)
        if found[0] == "S":
            block = filled(dice.choice(STATEMENTS if depth else ["N = E"]), dice, max(depth - 1, 0))
            return "    " + block.replace("\n", "\n    ")
        return filled(dice.choice(EXPRESSIONS), dice, depth - 1) if depth else dice.choice(ATOMS)

    return re.sub(r"\b[ENS]\b", part, template.replace("↵", "\n"))


def programs(name):
    """An answer round each template. Some misname the function, and a few do not parse."""
    for seed, template in enumerate([*STATEMENTS, *(f"y = {e}" for e in EXPRESSIONS)]):
        dice = random.Random(seed)
        body = filled(template, dice, dice.randrange(2)).replace("\n", "\n    ")
        called = name if seed % 4 else dice.choice(NAMES)
        answer = f"def {called}(x):\n    {body}\n    return 3 * x + y"
        yield answer
        if seed % 3 == 0:
            extra = filled(AROUND[seed // 3 % len(AROUND)], dice, 0)
            yield f"{answer}\n{extra}" if extra else answer.replace(":", "", 1)
