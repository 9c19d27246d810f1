"""Render the HTML pages. Everything is escaped unless it has been through `markdown`."""

import re
from functools import cache, lru_cache
from typing import Any

import jinja2
from markupsafe import Markup, escape

from courseware.pages import work
from courseware.text import markdown
from courseware.text.differences import differences
from courseware.text.numbers import number


def render(template: str, **values: Any) -> bytes:
    return templates().get_template(template).render(**values).encode(errors="replace")


@cache
def templates() -> jinja2.Environment:
    made = jinja2.Environment(
        loader=jinja2.PackageLoader("courseware.pages"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    made.filters |= {
        "number": number,
        "marks": lambda value: "1 mark" if number(value) == "1" else f"{number(value)} marks",
        "ticked": lambda text: Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text)))),
        "markdown": lru_cache(maxsize=1024)(lambda text: Markup(markdown.to_html(text))),
        "comment": lambda text: Markup(markdown.comment_to_html(text)),
        "differences": differences,
        "code": work.code_html,
    }
    return made
