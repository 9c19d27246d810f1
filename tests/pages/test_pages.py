"""The feedback page, the report and the pack, in a browser."""

import base64
import shutil

import pytest

from courseware.collect import collect
from courseware.feedback import feedback
from courseware.report import report
from tests.pages.cohort import PIXEL
from tests.tiny import Tiny, index_of, insert, zipped

ATTACK = "<img src=x onerror='window.attacked=1'><script>window.attacked=1</script>"


def hostile(tiny):
    """Active content in every place that a student can put it."""
    svg = f"<svg xmlns='http://www.w3.org/2000/svg' onload='window.attacked=1'>{ATTACK}</svg>"
    wide = " + ".join(f"x_{n}" for n in range(40))
    words = f"Since $x^2 < y$ and <b>so</b> on. {ATTACK} [a](javascript:window.attacked=1) "
    words += rf"$\text{{{ATTACK}}}$ $\href{{javascript:window.attacked=1}}{{x}}$ "
    words += (
        f"![a](attachment:a.svg) ![b](attachment:b.png) ![c](http://127.0.0.1:9/c.png)\n\n{ATTACK}"
    )
    notebook = tiny.notebook(
        why=f"{words}\n\n${wide}$\n\n$${wide}$$",
        double="def double(x):\n    return -2 * x",
        picture="import matplotlib.pyplot as plt\nplt.plot([0, grand_total])",
    )
    notebook["cells"][index_of(notebook, "why")]["attachments"] = {
        "a.svg": {"image/svg+xml": svg, "image/png": base64.b64encode(svg.encode()).decode()},
        "b.png": {"image/png": PIXEL},
    }
    bundle = {
        "text/html": ATTACK,
        "application/javascript": "window.attacked=1",
        "image/svg+xml": svg,
    }
    bundle |= {"text/markdown": ATTACK, "image/png": f'"{ATTACK}'}
    insert(notebook, "load", f"display({bundle!r}, raw=True)\nprint({ATTACK!r})\n{{}}[{ATTACK!r}]")
    insert(notebook, "load", ATTACK, "raw")
    name = "<img src=x onerror=window.attacked=1>"
    entries = {f"{name}_1_assignsubmission_file/{name}.ipynb": notebook}
    entries[f"{name}_2_assignsubmission_file/{name}.pdf"] = "%PDF"
    collect(tiny.course, "tiny", zipped(tiny.root / "download.zip", entries))
    tiny.mark()


@pytest.mark.slow
def test_all_pages_read_offline_on_a_phone_and_run_nothing(built, tmp_path, browser):
    tiny = Tiny(shutil.copytree(built, tmp_path / "course"))
    hostile(tiny)
    tiny.enter("moodle-1", why=3, picture=2, comment="Consider $x = 0$.")
    assert feedback(tiny.course, "tiny") and report(tiny.course, "tiny")
    # With the page's own policy bypassed, so that the escaping is what is tested.
    context = browser.new_context(
        offline=True, bypass_csp=True, viewport={"width": 360, "height": 700}
    )
    page, requests, texts = context.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    paths = [tiny.root / "reports/tiny.html", tiny.root / "feedback/moodle-1/tiny/tiny.html"]
    report(tiny.course, "tiny", tiny.root / "pack")
    paths += sorted((tiny.root / "pack").rglob("*.html"))
    assert len(paths) == 11
    for path in paths:
        page.goto(path.as_uri())
        assert page.evaluate("window.attacked") is None
        assert page.locator("script, svg, [onerror], [href^=javascript]").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        texts.append(page.inner_text("body"))
    assert requests == [path.as_uri() for path in paths]
    assert "The sign is wrong" in texts[0] and "It has no notebook" in texts[0]
    assert texts[1].index("14 / 19") < texts[1].index("Exercise 1") < texts[1].index("Your answer")
    for shown in ["return -2 * x", "The sign is wrong", "Follow-through", "Consider", "<script>"]:
        assert shown in texts[1]
    page.goto(paths[1].as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    assert page.locator("math msup").first.bounding_box()["height"] > 10
    widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert len(widths) == 3 and all(widths)  # their plot, its follow-through, and the pasted pixel
    source = paths[1].read_text("utf-8")
    assert not any(secret in source for secret in ("31337", "model_only", "Secret scheme", "x+x"))
