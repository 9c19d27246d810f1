"""Find a question's title among the headings of the Markdown above it."""

import re

CODE = re.compile(r"(?s)```.*?```|~~~.*?~~~|<!--.*?-->")
NUMBERED = r"(?:exercise|question|problem|task|part|ex|q)\b[\s.#]*\(?(?:\d|[a-z]\b)|q\d"
WORTH = r" *[(\[][\d.]+ *(?:mark|point|pt)s?[)\]]"
ASIDE = re.compile(
    r"""(?ix)\W*(?:(?:hints?|examples?|notes?|tips?|(?:your\ |expected\ )?(?:answer|solution|code
    |output)(?:\ here)?|instructions|(?:auto\w+\ |hidden\ )?tests?(?:\ cells?|\ cases)?)
    [\s\d]*(?:[^\w\s].*)?|(?:check|test)(?:ing)?\ your\ .*)"""
)
BOLD_LEVEL = 7


def last_heading(markdown: str) -> str:
    found = [text for level, text in _headings(markdown) if level < BOLD_LEVEL]
    return _plain(found[-1]) if found else ""


def title_in(markdown: str) -> str:
    """The innermost heading that numbers a question or gives its marks, or else the last."""
    above: dict[int, str] = {}  # the headings that are open, by level
    for level, text in _headings(markdown):
        if not ASIDE.fullmatch(_plain(text)):
            above = {outer: above[outer] for outer in above if outer < level} | {level: text}
    texts = list(above.values())
    questions = [text for text in texts if re.search(rf"(?i)^\W*(?:{NUMBERED})|{WORTH}", text)]
    return _plain((questions or texts)[-1]) if texts else ""


def _headings(markdown: str) -> list[tuple[int, str]]:
    lines, found = CODE.sub("", markdown).split("\n"), []
    for line, below in zip(lines, [*lines[1:], ""]):
        if match := re.match(r" {0,3}(#+) +(.*[^#\s])", line):
            found.append((len(match[1]), match[2]))
        elif match := re.search(r"(?i)<h([1-6])\b[^>]*>(.+)</h\1>", line):
            found.append((int(match[1]), match[2]))
        elif line.strip(" -=") and re.fullmatch(r"===+|---+", below.strip()):
            found.append((1 if "=" in below else 2, line))
        elif match := re.match(rf"(?i)\s*\*\*((?:{NUMBERED}).*?)[.:]?\*\*", line):
            found.append((BOLD_LEVEL, match[1]))
    return found


def _plain(heading: str) -> str:
    return re.sub(
        rf"(?i){WORTH}|[$`]|\*\*(?!\d)|</?(?:a|b|i|font|span)\b[^>]*>", "", heading
    ).strip()
