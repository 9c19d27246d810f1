"""Turn untrusted Markdown and pictures into HTML that can run nothing and fetch nothing."""

import base64
import binascii
import html
import re
from collections.abc import Mapping

import mistune
import nh3
from latex2mathml.converter import convert

MAX_MARKDOWN = 20_000  # characters; longer text is shown as typed, since parsing it can be slow
SIGNATURES = {b"\x89PNG\r\n\x1a\n": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif"}
TAGS = set(
    """
    p br hr em strong del code pre blockquote ul ol li h1 h2 h3 h4 h5 h6 img
    table thead tbody tr th td math mrow mi mn mo mtext mspace msub msup msubsup mfrac msqrt mroot
    mover munder munderover mtable mtr mtd mstyle mpadded mphantom menclose
    """.split()
)
MATHS_ATTRIBUTES = {"display", "mathvariant", "stretchy", "fence", "accent", "form", "width"}
ATTRIBUTES = {tag: MATHS_ATTRIBUTES for tag in TAGS if tag.startswith("m")}
ATTRIBUTES |= {"img": {"src", "alt"}, "ol": {"start"}}


def picture_address(data: str) -> str | None:
    """Return a data address, if this base64 text is a picture of a kind that holds no script."""
    try:
        picture = base64.b64decode(data)
    except (binascii.Error, ValueError):
        return None
    for signature, kind in SIGNATURES.items():
        if picture.startswith(signature):
            return f"data:image/{kind};base64,{base64.b64encode(picture).decode()}"
    return None


def to_html(markdown: str, attachments: Mapping[str, str] | None = None) -> str:
    """Render on one line, so that a Markdown cell passes the result through untouched."""
    page = f"<pre>{html.escape(markdown)}</pre>"
    if len(markdown) <= MAX_MARKDOWN:
        renderer = _Renderer(dict(attachments or {}))
        page = str(mistune.create_markdown(renderer=renderer, plugins=["table", "math"])(markdown))
    return clean(page).strip().replace("\n", "&#10;").replace("\r", "")


def clean(page: str) -> str:
    return nh3.clean(
        page, tags=TAGS, attributes=ATTRIBUTES, url_schemes={"data"}, attribute_filter=_no_addresses
    )


def _no_addresses(tag: str, attribute: str, value: str) -> str | None:
    is_picture = re.match(r"data:image/(png|jpeg|gif);base64,", value)
    return value if attribute != "src" or is_picture else None


class _Renderer(mistune.HTMLRenderer):
    def __init__(self, attachments: dict[str, str]) -> None:
        super().__init__(escape=True)
        self._attachments = attachments

    def link(self, text: str, url: str, title: str | None = None) -> str:
        return text if text == html.escape(url) else f"{text} ({html.escape(url)})"

    def image(self, text: str, url: str, title: str | None = None) -> str:
        name = url.removeprefix("attachment:").replace("%20", " ")
        # Each is shown once, or a short text could repeat a large picture without end.
        if address := picture_address(self._attachments.pop(name, "")):
            return f'<img alt="A picture in the answer" src="{address}">'
        return f"[picture not shown: {html.escape(url[:200])}]"

    def inline_math(self, text: str) -> str:
        return _maths(text, "inline")

    def block_math(self, text: str) -> str:
        return _maths(text, "block")


def _maths(latex: str, display: str) -> str:
    try:
        return convert(latex, display=display)
    except Exception:  # the converter has an error type for each way that LaTeX can be wrong
        return f"<code>{html.escape(latex)}</code>"
