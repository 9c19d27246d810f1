"""Render the HTML pages. Everything is escaped unless it has been through `markdown`."""

from typing import Any

import jinja2

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("courseware.pages"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)
_templates.filters["number"] = lambda value: f"{round(value, 2):g}"


def render(template: str, **values: Any) -> bytes:
    return _templates.get_template(template).render(**values).encode(errors="replace")
