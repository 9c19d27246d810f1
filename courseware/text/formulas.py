"""Find the formulas in Markdown where Jupyter finds them, and typeset each or show it as typed."""

import html
import re
from itertools import accumulate

from math_core import LatexError, LatexToMathML

MAX_NESTING = 200  # commands, groups and scripts, each of which may deepen the converter's stack
NESTING = {"{": 1, "}": -1, "begin": 1, "end": -1}
PLACE = re.compile(r"⁅\d+⁆")  # punctuation, as a dollar is, so that emphasis beside it is the same
TOKEN = re.compile(
    r"""(?P<code> (?s:^[ ]*(?P<fence>`{3,}+|~{3,}+)[^`\n]*\n.*?(?:^[ ]*(?P=fence)|\Z))
                 | (?<![\\`])(?P<ticks>`++)[^\n]*?(?<!`)(?P=ticks)(?!`) )
    | \$\$? | \\(?:begin|end)\{[a-zA-Z]*\*?\} | \\\\[()\[\]] | \\[\\{}$] | [{}]
    | \n[ \t]*\n""",
    re.VERBOSE | re.MULTILINE,
)
CLOSERS = {"$": "$", "$$": "$$", "\\\\(": "\\\\)", "\\\\[": "\\\\]"}
# A definition changes other formulas, and can be made to expand without end.
DEFINITION = re.compile(r"\\(?:[gex]?def|let|(?:re)?new[a-z]+|providecommand|Declare)(?![a-z])")
NUMBERED = re.compile(r"(\\(?:begin|end)\{(?:align|alignat|equation|eqnarray|gather|multline))\}")
SPACED_BREAK = re.compile(r"(\\\\)\[-?[\d.]+ *[a-z]{2}\]")
INNER_BREAK = re.compile(r"\\\\(?!\s*(?:\\hline\s*)?\\end)")
_converter = LatexToMathML(
    macros={"mbox": r"\text{#1}"}, allow_unreliable_rendering=True, unicode_substitution="never"
)


def lift(text: str) -> tuple[str, dict[str, str]]:
    """Swap each formula for a numbered place, so that Markdown cannot touch its stars."""
    lifted: dict[str, str] = {}

    def place(source: str) -> str:
        lifted[key := f"⁅{len(lifted)}⁆"] = source
        return key

    parts, done, start, closer, depth = [], 0, 0, "", 0
    for found in TOKEN.finditer(text):
        token = found[0]
        if not closer:
            is_environment = token.startswith(r"\begin")
            closer = token.replace("begin", "end", 1) if is_environment else CLOSERS.get(token, "")
            start, depth = found.start(), 0
        elif token == closer and not depth:
            parts += [text[done:start], text[start : found.end()]]
            done, closer = found.end(), ""
        elif token.isspace():  # no formula outlasts its paragraph
            closer = ""
        else:
            depth = max(depth + NESTING.get(token, 0), 0)
    for number, part in enumerate(parts := [*parts, text[done:]]):
        parts[number] = place(part) if number % 2 else PLACE.sub(lambda m: place(m[0]), part)
    return "".join(parts), lifted


def typeset(source: str) -> str:
    """Typeset a formula, given with its delimiters, and keep that as its alternative text."""
    if PLACE.fullmatch(source):  # typed by chance
        return source
    is_block = not re.match(r"\$[^$]|\\\\\(", source)
    ends = max((len(opener) for opener in CLOSERS if source.startswith(opener)), default=0)
    latex = NUMBERED.sub(r"\1*}", source[ends : len(source) - ends])  # Jupyter numbers nothing
    latex = SPACED_BREAK.sub(r"\1 ", latex.replace("{split}", "{aligned}"))
    if _has_bare_break(latex):  # which the converter would pass over
        latex = rf"\begin{{gathered}}{latex}\end{{gathered}}"
    if ends and r"\tag" in latex:
        latex = rf"\begin{{equation*}}{latex}\end{{equation*}}"
    drops_text = re.search(r"(?<!\\)%", latex)
    if sum(map(latex.count, "\\{^_")) > MAX_NESTING or DEFINITION.search(latex) or drops_text:
        return as_typed(source)
    try:
        maths = _converter.convert_with_local_state(latex, displaystyle=is_block)
    except LatexError:
        return as_typed(source)
    maths = maths.replace('<menclose notation="box"', '<menclose style="border: 1px solid"')
    needs_styles = re.search(r"<\w+ [^>]*\b(class|notation)=", maths)
    if needs_styles or maths.count("</mtr><mtr") < len(INNER_BREAK.findall(latex)):
        return as_typed(source)
    return maths.replace("<math", f'<math alttext="{html.escape(source)}"', 1)


def _has_bare_break(latex: str) -> bool:
    tokens = re.findall(r"\\(\\|begin|end)", latex)
    depths = accumulate(NESTING.get(token, 0) for token in tokens)
    return ("\\", 0) in zip(tokens, depths)


def as_typed(source: str) -> str:
    return f"<code>{html.escape(source)}</code>".replace("\n", "<br>")


def for_jupyter(page: str) -> str:
    """Put each formula of a page back as LaTeX, for a reader that has no MathML."""

    def latex(maths: re.Match[str]) -> str:
        if not maths[1]:  # it was stored without its LaTeX
            return "[a formula: see the submitted notebook]"
        # Markdown would have halved the backslashes of a bracket that opens or closes it.
        return html.escape(re.sub(r"^\\(?=\\)|\\(?=\\[)\]]$)", "", html.unescape(maths[1])))

    return re.sub(r'(?s)<math\b(?: alttext="([^"]*)")?.*?</math>', latex, page)
