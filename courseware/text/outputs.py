"""Turn what a cell displayed into HTML that can run nothing and fetch nothing."""

import re
from collections import defaultdict

from courseware.text import markdown

STYLE_SHEET = re.compile(r"(?s)<style\b[^>]{0,200}>(.*?)(?:</style>|\Z)")
MAX_TAGS = 20_000


def output_html(kind: str, text: str) -> str:
    """Render an output. `kind` is its MIME type: HTML, or else Markdown or LaTeX."""
    if kind != "text/html":
        return markdown.to_html(text)
    if text.count("<") > MAX_TAGS:
        return "<p>[This output is too large to show.]</p>"
    return markdown.on_one_line(markdown.clean(_with_styles_inline(text)))


def _with_styles_inline(page: str) -> str:
    """Move the colours of `df.style` into its cells, since cleaning removes a style sheet."""
    styles: dict[str, str] = defaultdict(str)
    for rule in "".join(STYLE_SHEET.findall(page)).split("}"):
        selectors, _, style = rule.partition("{")
        for name in re.findall(r"#(T_\w+_row\d+_col\d+)", selectors):
            styles[name] = (styles[name] + " ".join(style[:300].replace('"', "").split()))[:300]
    return re.sub(r'<td id="(\w+)"', lambda cell: f'<td style="{styles[cell[1]]}"', page)
