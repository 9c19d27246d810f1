"""Take students' names out of what they wrote, for readers who should not know whose it is.

A name that is also an ordinary word, such as Will or Long, goes only where it is used as a name.
"""

import builtins
import html
import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate, permutations
from pathlib import Path

from courseware.model.coursework import Coursework, Json

HIDDEN = "[name]"
Span = tuple[int, int]

WORD = re.compile(r"[^\W\d_]+|\d+")
GAP = r"[\W_]{0,3}"  # between the words of one name
STROKED = str.maketrans("ıłøđ", "ilod")  # which Unicode does not take apart
LONG = 7  # letters; a name of this length is in a longer word by no accident
TAG = re.compile(r"(<[^>]*>)")
INLINE = re.compile(r"</?(span|b|i|em|strong|code|mark|a|u)\b")
# Not a product of matrices, such as `x@self.w` or `x@w.reshape(-1)`.
ADDRESS = re.compile(
    r"(?<![\w.+-])[\w.+-]+@(?!np\.|self\.)(?:[a-z][\w-]*\.)+(?:[a-z]{2,3}|info|test|invalid)"
    r"(?![\w(\[]|\.\w)"
)
HOME = re.compile(r"(?i)[/\\](?:Users|home)[/\\]+([^/\\\n'\"]{1,40}(?=[/\\])|[\w.-]+)")
PATH = re.compile(
    r"(?<![\w./\\-])[\w./\\-]*(?:\w[/\\]+\w+[/\\]|\w\.(?:ipynb|py|csv|png))[\w./\\-]*"
)
DOCUMENT = re.compile(r"(?i)(?<![\w()-])\w[\w()-]*(?:\.[\w()-]+)*\.(?:ipynb|pdf|docx?|zip)\b")

# Such as "Name: ..." or `COLLABORATORS = "..."`, which is all there is to go by in blind marking.
LABEL = (
    r"(?i:(?:^|[#,;|]|\b(?:my|full) )[ *_\"']{0,9}(?:names?|authors?|student|id|collaborators?)"
    r"|(?:student|candidate)[ _]?(?:name|id|number)|(?:written|submitted) by)"
)
CAPITALISED = r"[^\W_a-z][\w'’.-]*+"
NAME = rf"{CAPITALISED}(?:,? (?:(?:and|van|von|der?|d[aio]|al|bin) )*{CAPITALISED}){{0,9}}"
SIGNED = re.compile(
    rf"(?m)(?:(?P<label>{LABEL})[*_]{{0,2}}(?P<sign> ?[:=]| is | (?<=by ))|^(?:# ?)?By )"
    rf"[ *_\"']{{0,9}}(?P<name>{NAME})(?P<rest>.{{0,9}})"
)


class NameHider:
    """Hides any word of a student's `own` names and numbers, and `others` where in full."""

    def __init__(
        self, coursework: Coursework, own: Iterable[str], others: Iterable[str] = ()
    ) -> None:
        self._ordinary, self._others = _ordinary_words(coursework), _full_names(tuple(others))
        self._given = {f"{name}.ipynb" for name in coursework.notebooks} | {*coursework.files}
        self._names = [words for name in own if (words := _words(name))]
        self._parts = {word for words in self._names for word in words if _identifies(word, words)}

    def spans(self, text: str) -> list[Span]:
        """Where the names are, in order and apart. The text must be in Unicode's form NFC."""
        found = [match.span() for match in ADDRESS.finditer(text)]
        found += [match.span(1) for match in HOME.finditer(text)]
        found += [match.span() for match in DOCUMENT.finditer(text) if match[0] not in self._given]
        plain = _plain(text)
        found += [*self._whole_names(text, plain), *self._parts_of_names(text, plain)]
        merged: list[Span] = []
        reached = -1
        for start, end in sorted(found):
            if start <= reached:
                start, _ = merged.pop()
            reached = max(reached, end)
            merged.append((start, reached))
        return merged

    def text(self, text: str) -> str:
        text = unicodedata.normalize("NFC", text)
        return _replaced([text], self.spans(text))[0]

    def html(self, page: str) -> str:
        """Hide names in our own HTML, in which every < that opens no tag has been escaped."""
        head, opening, body = page.rpartition("<body>")
        parts = TAG.split(body)
        tags = [
            re.sub(r' (alt|alttext|title)="[^"]*"| href="\w+:[^"]*"', "", t) for t in parts[1::2]
        ]
        # A name may run across tags, as where code is coloured, so the text is read as a whole.
        parts[::2] = (unicodedata.normalize("NFC", html.unescape(part)) for part in parts[::2])
        parts[1::2] = ("" if INLINE.match(tag) else "\n" for tag in tags)
        parts = _replaced(parts, self.spans("".join(parts)))
        parts[::2], parts[1::2] = (html.escape(part, quote=False) for part in parts[::2]), tags
        return head + opening + "".join(parts)

    def _whole_names(self, text: str, plain: str) -> Iterator[Span]:
        """Find names in full, as the first and last words in either order, or as in a username."""
        for words in [*self._names, *self._others]:
            ends = [words[0], words[-1]]
            if len(words) < 2 or not all(end in plain for end in ends):
                continue
            is_ordinary = all(map(self._is_ordinary, ends))
            is_long = len("".join(ends)) >= LONG and not is_ordinary
            for spelling in dict.fromkeys(map(GAP.join, [words, *permutations(ends)])):
                for match in re.finditer(spelling, plain):
                    written = text[slice(*match.span())]
                    is_phrase = is_ordinary and re.search(
                        r"[^\w.-](?![A-Z\W])|[()\[\]=+*]", written
                    )
                    is_word = written.islower() and match[0] in self._ordinary
                    is_apart = _is_edge(text, match.start()) and _is_edge(text, match.end())
                    is_joined = is_long and " " not in written
                    if (is_apart or is_joined) and not (is_phrase or is_word):
                        yield match.span()
        for first, *_, last in (words for words in self._names if len(words) > 1):
            # A. Long has not signed their work by writing "along".
            is_safe = len(last) > 3 and not self._is_ordinary(last)
            username = first[0] + last + ("" if is_safe else r"\d{2,}")
            if username not in self._ordinary:
                yield from _apart(username, text, plain)

    def _parts_of_names(self, text: str, plain: str) -> Iterator[Span]:
        for part in self._parts:
            if part.isdigit():
                numbers = re.finditer(rf"(?<![\d.])0*{part.lstrip('0')}(?!\d)", plain)
                yield from (match.span() for match in numbers)
            elif self._is_ordinary(part):
                yield from (span for span in _apart(part, text, plain) if _is_a_name(text, span))
            elif len(part) >= LONG or not part.isascii():
                yield from (match.span() for match in re.finditer(part, plain))
            else:
                yield from _apart(part, text, plain)
                for path in PATH.finditer(plain) if len(part) > 3 and part in plain else ():
                    within = re.compile(part).finditer(plain, *path.span())
                    yield from (match.span() for match in within)

    def _is_ordinary(self, word: str) -> bool:
        return word in self._ordinary or (len(word) < 3 and word.isascii())


def signatures(texts: Iterable[str], coursework: Coursework) -> list[str]:
    """The names and numbers with which a student labelled their work."""
    found, ordinary = [], _ordinary_words(coursework)
    for match in (match for text in texts for match in SIGNED.finditer(text)):
        label, name = (match["label"] or "").strip(" ,;"), match["name"]
        is_variable = "=" in (match["sign"] or "") and label in ("name", "names", "id")
        goes_on = re.match(r" [a-z]" if label else r"\W*[^\W\d]|:", match["rest"])
        is_sentence = goes_on and match["sign"] != " is "
        is_unlabelled_phrase = not label and ordinary.issuperset(_words(name.replace("'s", "")))
        if not (is_variable or is_sentence or is_unlabelled_phrase):
            found += re.split(r", | and ", name)
    return found


def text_of(cell: Json) -> str:
    """What a cell of a marked notebook says, in which prose has become HTML."""
    source = "".join(cell["source"])
    if cell["cell_type"] == "code":
        return source
    return html.unescape(TAG.sub("", re.sub(r"<br>|</p>|</li>|</tr>|</h\d>", "\n", source)))


def _is_a_name(text: str, span: Span) -> bool:
    """Whether an ordinary word is used as a name: "Well done, Will" and not "Will it work?"."""
    start, end = span
    before, after = text[max(start - 9, 0) : start], text[end : end + 9]
    if not text[start].isupper() or re.search(r"(?i)\b(an?|the) $|[.=+*/@(\[-] ?$", before):
        return False
    if re.match(r" ?[=+*/@(\[]|[\w-]|\.\w", after):
        return False
    is_mid_sentence = re.search(r"[a-z,] $", before)
    return bool(is_mid_sentence or not re.match(r"[,:]? \w", after))


def _apart(word: str, text: str, plain: str) -> Iterator[Span]:
    spans = (match.span() for match in re.finditer(word, plain))
    return (span for span in spans if all(_is_edge(text, place) for place in span))


def _is_edge(text: str, place: int) -> bool:
    """Whether a word begins or ends here, as it does twice within `JaneDoeCW` and `CWJane9`."""
    before, here, after = (text[n : n + 1] if n >= 0 else "" for n in (place - 1, place, place + 1))
    if before.isdigit() and here.isdigit():
        return False
    if not all(letter.lower() != letter.upper() for letter in (before, here)):
        return True
    return here.isupper() and (before.islower() or after.islower())


def _replaced(parts: list[str], spans: list[Span]) -> list[str]:
    """The parts of a text, with each span of the whole hidden in the part where it begins."""
    letters = list("".join(parts))
    for start, end in spans:
        letters[start:end] = [HIDDEN] + [""] * (end - start - 1)
    ends = list(accumulate(map(len, parts)))
    return ["".join(letters[start:end]) for start, end in zip([0, *ends], ends)]


@lru_cache(maxsize=4)
def _full_names(names: tuple[str, ...]) -> list[list[str]]:
    return [
        words for words in map(_words, set(names)) if len(words) > 1 and not words[-1].isdigit()
    ]


def _identifies(word: str, name: list[str]) -> bool:
    if word.isdigit():  # a shorter number, or a round one, is likelier to be part of an answer
        return len(word.strip("0")) > 2 and len(word) > (3 if len(name) == 1 else 4)
    return len(word) > 1 or not word.isascii()


def _words(text: str) -> list[str]:
    return WORD.findall(_plain(unicodedata.normalize("NFC", text)))


def _plain(text: str) -> str:
    """The text in lower case and without accents, with each letter still in its place."""
    return text.lower() if text.isascii() else "".join(map(_letter, text)).translate(STROKED)


@lru_cache(maxsize=4096)
def _letter(letter: str) -> str:
    parts = unicodedata.normalize("NFD", letter)
    return (parts[0] if all(map(unicodedata.combining, parts[1:])) else letter).lower()[0]


@lru_cache(maxsize=4)
def _ordinary_words(coursework: Coursework) -> frozenset[str]:
    listed = Path(__file__).with_name("ordinary_words.txt").read_text("utf-8")
    return frozenset(
        _words(" ".join([listed, *dir(builtins), *(c.source for c in coursework.cells)]))
    )
