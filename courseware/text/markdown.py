"""Turn untrusted Markdown and pictures into HTML that can run nothing and fetch nothing.

Each part comes out as Jupyter shows it or, where that cannot be done safely, as it was typed.
"""

import base64
import html
import re
from collections import Counter
from collections.abc import Mapping
from urllib.parse import unquote

import cmarkgfm
import nh3

from courseware.text import formulas

# Past these the text is shown as typed, since making a page of it could be slow.
MAX_MARKDOWN, MAX_TAG = 20_000, 300  # characters
MAX_TAGS, MAX_DEPTH = 4_000, 30
MAX_REPEATS = 1_000_000  # characters of pictures shown again, or a short text could be endless
SIGNATURES = {b"\x89PNG\r\n\x1a\n": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif"}
TEXT_TAGS = set(
    """
    p br hr em strong del code pre blockquote ul ol li h1 h2 h3 h4 h5 h6 img table caption thead
    tbody tfoot tr th td b i u s strike ins mark sub sup small big kbd tt div span center font
    dl dt dd details summary figure figcaption
    """.split()
)
MATHS_TAGS = set(
    """
    math mrow mi mn mo mtext mspace msub msup msubsup mfrac msqrt mroot mover munder munderover
    mmultiscripts mprescripts mtable mtr mtd mstyle mpadded mphantom menclose
    """.split()
)
ATTRIBUTES = set(
    """
    src alt start align colspan rowspan color style width height depth voffset alttext display
    mathvariant stretchy symmetric fence form accent accentunder largeop movablelimits lspace
    rspace minsize maxsize displaystyle scriptlevel linethickness columnspan
    """.split()
)
STYLES = {"color", "background-color", "width", "margin-left", "justify-items", "border"}
STYLES |= {"text-align", "text-decoration", "font-weight", "font-style", "font-size"}
STYLES |= {"font-variant-caps"}
STYLES |= {f"{a}-{b}" for a in ("padding", "border") for b in ("top", "right", "bottom", "left")}

ATTRIBUTE = re.compile(r"""\s+([\w:-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'<>]+))""")
# An attribute must have a value, so the middle of "a<b and c>d" is not taken for a tag.
PART = re.compile(
    rf"<(?P<end>/?)(?P<tag>\w+)(?:{ATTRIBUTE.pattern})*+\s*/?>|<!--.*?-->|<|⁅\d+⁆", re.DOTALL
)
PASTED = re.compile(r"""(?<=[("'])data:image/\w+;base64,([A-Za-z0-9+/=]+)""")


def picture_address(data: str) -> str | None:
    """Return a data address, if this base64 text is a picture of a kind that holds no script."""
    try:
        picture = base64.b64decode(data)
    except ValueError:
        return None
    for signature, kind in SIGNATURES.items():
        if picture.startswith(signature):
            return f"data:image/{kind};base64,{base64.b64encode(picture).decode()}"
    return None


def to_html(markdown: str, attachments: Mapping[str, str] | None = None) -> str:
    """Render on one line, so that a Markdown cell passes the result through untouched."""
    writer = _Writer(dict(attachments or {}))
    markdown = PASTED.sub(writer.attach, _well_formed(markdown))
    try:
        page = writer.write(markdown)
    except _TooMuch:
        whole = _Writer(writer.pictures)
        pictures = (whole.picture({"src": name}) for name in whole.pictures)
        page = f"<pre>\n{html.escape(markdown)}</pre>{''.join(pictures)}"
    return on_one_line(clean(page))


def comment_to_html(comment: str) -> str:
    """Render a marker's plain text, in which only formulas are typeset."""
    text, lifted = formulas.lift(_well_formed(comment))
    text = re.sub(r"(?m)^ +| (?= )", lambda spaces: "&nbsp;" * len(spaces[0]), html.escape(text))
    text = formulas.PLACE.sub(lambda m: formulas.typeset(lifted[m[0]]), text.replace("\n", "<br>"))
    return on_one_line(clean(f"<p>{text}</p>"))


def on_one_line(page: str) -> str:
    """Put HTML on one line, and hide what Jupyter would take for the start of a formula."""
    return page.strip().translate({ord(sign): f"&#{ord(sign)};" for sign in "\n$\\"})


def clean(page: str) -> str:
    return nh3.clean(
        page,
        tags=TEXT_TAGS | MATHS_TAGS,
        attributes={"*": ATTRIBUTES},
        filter_style_properties=STYLES,
        url_schemes={"data"},
        attribute_filter=_no_addresses,
    )


def _no_addresses(tag: str, attribute: str, value: str) -> str | None:
    is_picture = re.match(r"data:image/(png|jpeg|gif);base64,", value)
    return value if attribute != "src" or is_picture else None


def _well_formed(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text).encode(errors="replace").decode()


class _TooMuch(Exception):
    """The text is past one of the limits."""


class _Writer:
    """Goes through what Markdown made: tags, whether typed or not, and the places of formulas."""

    def __init__(self, pictures: dict[str, str]) -> None:
        self.pictures = pictures
        self._room = MAX_REPEATS
        self._shown: set[str] = set()
        self._open: Counter[str] = Counter()
        self._lifted: dict[str, str] = {}
        self._link: re.Match[str] | None = None

    def attach(self, pasted: re.Match[str]) -> str:
        self.pictures[name := f"inline-{len(self.pictures)}"] = pasted[1]
        return f"attachment:{name}"

    def write(self, markdown: str) -> str:
        if len(markdown) > MAX_MARKDOWN:
            raise _TooMuch
        text, self._lifted = formulas.lift(markdown)
        self._has_definitions = any(map(formulas.DEFINITION.search, self._lifted.values()))
        page = cmarkgfm.markdown_to_html_with_extensions(
            text, cmarkgfm.Options.CMARK_OPT_UNSAFE, ["table", "strikethrough"]
        )
        if page.count("<") > MAX_TAGS:
            raise _TooMuch
        return PART.sub(self._part, page)

    def picture(self, attributes: dict[str, str]) -> str:
        source, alt = attributes.get("src", ""), self._restore(attributes.get("alt", ""))
        name = source.removeprefix("attachment:")
        data = self.pictures.get(name) or self.pictures.get(unquote(name), "")
        is_repeat = data in self._shown
        if is_repeat:
            self._room -= len(data)
        self._shown.add(data)
        if (self._room >= 0 or not is_repeat) and (address := picture_address(data)):
            width = html.escape(attributes.get("width", ""))
            return f'<img alt="{html.escape(alt or "A picture")}" width="{width}" src="{address}">'
        return html.escape(f"[picture not shown: {alt} {self._restore(unquote(source))[:200]}]")

    def _part(self, part: re.Match[str]) -> str:
        tag = (part["tag"] or "").lower()
        if part[0].startswith("<!--"):
            return ""
        if part[0] in self._lifted and not (self._open["code"] or self._open["pre"]):
            show = formulas.as_typed if self._has_definitions else formulas.typeset
            return show(self._lifted.pop(part[0]))
        if tag == "img":
            return self.picture(self._attributes(part))
        if tag == "a" and not part["end"]:
            self._link = part
            return ""
        if tag == "a" and (link := self._link):  # nothing is clickable, so say where it led
            self._link, words = None, html.unescape(part.string[link.end() : part.start()])
            target = self._restore(unquote(self._attributes(link).get("href", words)))
            return "" if target.removeprefix("mailto:") == words else html.escape(f" ({target})")
        if tag not in TEXT_TAGS:
            return html.escape(self._restore(part[0]))
        if tag not in ("br", "hr"):
            self._open[tag] = max(self._open[tag] + (-1 if part["end"] else 1), 0)
        if self._open.total() > MAX_DEPTH or len(part[0]) > MAX_TAG:
            raise _TooMuch
        return part[0]

    def _attributes(self, tag: re.Match[str]) -> dict[str, str]:
        pairs = ATTRIBUTE.findall(tag[0])
        return {name.lower(): html.unescape("".join(value)) for name, *value in pairs}

    def _restore(self, text: str) -> str:
        return formulas.PLACE.sub(lambda place: self._lifted.pop(place[0], place[0]), text)
