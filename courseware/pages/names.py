"""Take students' names out of what they wrote, for readers who should not know whose it is."""

import builtins
import html
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import permutations

from courseware.model.coursework import Coursework, Json

HIDDEN = "[name]"
WORD = re.compile(r"[^\W\d_]+|\d+")
TAG = re.compile(r"(<[^>]*>)")
ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]+@(?!np\.)[a-z][\w-]+(?:\.[a-z][\w-]+)+(?![\w(\[.]\w)")
# Such as "Name: ..." or `COLLABORATORS = "..."`, which is all there is to go by in blind marking.
SIGNED = re.compile(
    r"(?m)(?:(?i:(?:^|[#,;|]|\b(?:my|full|student|candidate) ?)[ *_\"']{0,9}"
    r"(?:names?|authors?|student|id|number|collaborators?|(?:written|submitted) by)"
    r"(?: ?[:=]| is ))|^(?:# ?)?By )[ *_\"']{0,9}([^\W_a-z][\w'’. -]{1,60})"
)


class NameHider:
    """Any word of the student's `own` names and numbers is hidden, and `others` in full."""

    def __init__(
        self, coursework: Coursework, own: Iterable[str], others: Iterable[str] = ()
    ) -> None:
        self._vocabulary, self._others = _vocabulary(coursework), _by_last_word(tuple(others))
        names = [words for name in own if (words := _words(name))]
        wholes = [pattern for words in names for pattern in _spellings(words)]
        parts = {w for words in names for w in words if _could_identify(w)}
        self._own = [*wholes, *sorted(parts, key=lambda word: (-len(word), word))]

    def text(self, text: str) -> str:
        text = ADDRESS.sub(HIDDEN, unicodedata.normalize("NFC", text))
        plain = _plain(text)
        if not (present := set(WORD.findall(plain))):
            return text
        possible = (words for last in sorted(present) for words in self._others.get(last, []))
        named = filter(present.issuperset, possible)
        patterns = [*(pattern for words in named for pattern in _spellings(words)), *self._own]
        found = re.finditer(rf"(?<![a-z])(?:{'|'.join(patterns) or '(?!)'})(?![a-z])", plain)
        for match in reversed(list(found)):
            start, end = match.span()
            # A student called Max has not signed their work by calling np.max.
            is_word = text[start:end].islower() and match[0] in self._vocabulary
            in_number = match[0].isdigit() and re.search(
                r"[\d.]\Z", text[max(start - 1, 0) : start]
            )
            if not (is_word or in_number):
                text = text[:start] + HIDDEN + text[end:]
        return text

    def html(self, page: str) -> str:
        """For our own HTML, in which every < that opens no tag has been escaped."""
        head, tag, body = page.rpartition("<body>")
        parts = TAG.split(body)
        hidden = cache(lambda part: html.escape(self.text(html.unescape(part)), quote=False))
        parts[::2] = map(hidden, parts[::2])
        parts[1::2] = (re.sub(r' (alt|alttext|title)="[^"]*"', "", tag) for tag in parts[1::2])
        return head + tag + "".join(parts)


def signatures(notebook: Json, coursework: Coursework) -> list[str]:
    """The names and numbers with which a student labelled their notebook."""
    found = (name for cell in notebook["cells"] for name in SIGNED.findall(_source(cell)))
    return [name for name in found if not _vocabulary(coursework).issuperset(_words(name))]


def _source(cell: Json) -> str:
    source = "".join(cell["source"])
    if cell["cell_type"] == "code":
        return source
    return html.unescape(TAG.sub("", re.sub(r"<br>|</p>|</li>|</tr>|</h\d>", "\n", source)))


@lru_cache(maxsize=4)
def _by_last_word(names: tuple[str, ...]) -> dict[str, list[list[str]]]:
    found = defaultdict(list)
    for words in map(_words, names):
        if len(words) > 1:
            found[words[-1]].append(words)
    return found


def _spellings(words: list[str]) -> list[str]:
    """In full, or as the first and last words in either order, or as in a username."""
    if len(words) < 2:
        return []
    pairs = list(permutations([words[0], words[-1]]))
    short = [words[0][0] + words[-1], words[-1] + words[0][0]] if len(words[-1]) > 3 else []
    return [*(r"[\W_]{0,3}".join(some) for some in [words, *pairs]), *short]


def _could_identify(word: str) -> bool:
    return len(word) > (3 if word.isdigit() else 1) or not word.isascii()


def _words(text: str) -> list[str]:
    return WORD.findall(_plain(unicodedata.normalize("NFC", text)))


def _plain(text: str) -> str:
    """In lower case and without accents, with each letter still in its place."""
    return text.lower() if text.isascii() else "".join(map(_letter, text))


@lru_cache(maxsize=4096)
def _letter(letter: str) -> str:
    parts = unicodedata.normalize("NFD", letter)
    return (parts[0] if all(map(unicodedata.combining, parts[1:])) else letter).lower()[0]


@lru_cache(maxsize=4)
def _vocabulary(coursework: Coursework) -> frozenset[str]:
    return frozenset(_words(" ".join([*(c.source for c in coursework.cells), *dir(builtins)])))
