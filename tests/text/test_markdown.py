"""What JupyterLab 4.7 shows, or else the source as typed."""

import html
import json
import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from courseware.text.formulas import for_jupyter
from courseware.text.markdown import clean, comment_to_html, to_html
from tests.pages.test_pages import PIXEL
from tests.tiny import ROOT


def shown(text, attachments=None):
    return html.unescape(re.sub(r' alttext="[^"]*"', "", to_html(text, attachments)))


def words(page):
    return html.unescape(re.sub(r'<(?:"[^"]*"|[^>"])*>', "", page))


@pytest.mark.parametrize(
    ("text", "part"),
    [
        (r"$\text{if t<z} + y$", "t<z</mtext><mo>+</mo><mi>y</mi>"),
        ("$ x $", "<math><mi>x</mi></math>"),
        (r"\\(x\\) and \(y\)", "<math><mi>x</mi></math> and (y)"),
        ("$a*b$ and $c*d$", "</math> and <math>"),
        ("$$\na\n=\nb\n+ c\n$$", "<mi>a</mi><mo>=</mo><mi>b</mi><mo>+</mo><mi>c</mi>"),
        (r"$$x \tag{3}$$", "(3)"),
        (r"$$a \\[2pt] b$$", "<mi>a</mi></mtd></mtr><mtr><mtd><mi>b"),
        (r"$\boxed{x}$", "border"),
        ("| a |\n|---|\n| $|x|$ |", "<td><math>"),
        ("`$x$` and $y$", "<code>$x$</code> and <math>"),
        ("    $x$", "<pre><code>$x$\n"),
        ("```\na\n\nb\n```", "a\n\nb"),
        (r"costs \$5", "costs $5"),
        ("H<sub>2</sub>O<br>next", "H<sub>2</sub>O<br>next"),
        ("<div>a*b*c $x$</div>", "<div>a*b*c <math>"),
        ("<font color='red'>this</font>", '<font color="red">this</font>'),
        ("~~not~~ ~5 to ~10", "<del>not</del> ~5 to ~10"),
        (
            "[site](http://a.example) <http://b.example>",
            "site (http://a.example) http://b.example<",
        ),
        ("⁅0⁆ and $x$", "⁅0⁆ and <math>"),
    ],
)
def test_it_is_shown_as_in_jupyter(text, part):
    assert part in shown(text) and "\n" not in to_html(text)


@pytest.mark.parametrize("name", ["aligned", "split", "align", "align*"])
def test_aligned_equations_have_their_rows_and_no_numbers(name):
    fence = "$$" * (name in ("aligned", "split"))
    page = to_html(rf"{fence}\begin{{{name}}} a &= b \\ c &= d \end{{{name}}}{fence}")
    assert page.count("<mtr>") == 2 and words(page) == "a=bc=d"


def test_a_starred_operator_has_no_star():
    assert re.sub(r"\W", "", words(page := to_html(r"$\operatorname*{argmin}_w$"))) == "argminw"
    assert not set(words(page)) & set("*∗")


@pytest.mark.parametrize(
    "text",
    [
        "$x^$",
        r"$\nosuch{x}$",
        r"$\cancel{x}$",
        "$50% of x$",
        r"$${a \\ b}$$",
        r"$\renewcommand{\vec}[1]{#1}$ $\vec x$",
        r"$\def\a#1{\a{#1#1}}\a x$",
        "if a<b and c>d then",
        "List<int> and <class 'float'>",
        "<script>alert(1)</script>",
        "$" + "{" * 9000 + "x" + "}" * 9000 + "$",
        ">" * 100 + " deep",
        "<b>" * 1000,
        "|a" * 300 + "\n" + "|-" * 300 + "\na" * 300,
        "*" * 30_000,
    ],
    ids=lambda text: text[:20],
)
def test_what_cannot_be_drawn_truly_is_shown_as_typed(text):
    assert words(to_html(text)).strip() == text


def test_unclosed_brackets_do_not_take_for_ever():
    assert words(to_html("$" + "(" * 100 + "$")) == "(" * 100


@pytest.mark.parametrize(
    "text",
    [
        '<img src="attachment:f.png">',
        "<IMG SRC=attachment:f.png width='40'/>",
        "![](attachment:écran.png)",
        "![](attachment:%C3%A9cran.png)",
        "![](<attachment:a b.png>)",
        f'<img src="data:image/png;base64,{PIXEL}">',
        "![](attachment:f.png)" + " too long" * 3000,
    ],
    ids=range(7),
)
def test_pictures_are_shown(text):
    pictures = dict.fromkeys(["f.png", "écran.png", "a b.png"], PIXEL)
    assert f'src="data:image/png;base64,{PIXEL}"' in to_html(text, pictures)


def test_a_picture_cannot_be_repeated_without_end():
    page = to_html("![](attachment:f) " * 500, {"f": PIXEL[:40] + "A" * 600_000})
    assert (page.count("<img"), page.count("picture not shown")) == (2, 498)


def test_a_comment_keeps_its_lines_and_stars():
    page = comment_to_html("Use w_1*x_1 + w_2*x_2,\r\n  not <b> or $x^2$")
    assert page.startswith("<p>Use w_1*x_1 + w_2*x_2,<br>&nbsp;&nbsp;not &lt;b&gt; or <math")


def test_a_formula_goes_back_to_the_latex_that_mathjax_reads():
    page = for_jupyter(to_html(r"$a<b$, \\(\text{</math>}\\) and $$x$$"))
    assert page.count("<") == 2 and words(page).strip() == r"$a<b$, \(\text{</math>}\) and $$x$$"


def test_every_formula_of_the_course_is_typeset():
    notebooks = [json.loads(path.read_bytes()) for path in ROOT.glob("source/*/*.ipynb")]
    cells = [c for n in notebooks for c in n["cells"] if c["cell_type"] == "markdown"]
    pages = [to_html("".join(cell["source"])) for cell in cells]
    assert sum(page.count("<math") for page in pages) > 100
    assert [page for page in pages if "&#36;" in re.sub(r'alttext="[^"]*"', "", page)] == []


BITS = r"""$ $$ { } \text{ \begin{align} \end{align} ` < > " ' <img src=x onerror=a <script> <!--
--> <div </div> <svg> <math> style="position:fixed" ]( [ ![ ) javascript:a ⁅0⁆ &#36; x""".split()


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*BITS, " ", "\n", "\n\n", "\ud800", "\0"]), max_size=25))
def test_nothing_active_comes_out(bits):
    for page in (to_html("".join(bits)), comment_to_html("".join(bits))):
        tags = re.sub(r'(alt|alttext|width)="[^"]*"', "", page)
        assert not re.search(r"<(script|svg|a)\b|<[^>]*( on\w+=| src=|href|position)", tags)
        assert words(clean(page)) == words(page)  # the stored form survives being cleaned again


@pytest.mark.slow
def test_the_examiner_loads_little_for_it():
    code = "import sys, courseware.text.markdown; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "nh3" in loaded and not {"nbgrader", "nbformat", "jinja2", "pygments"} & set(loaded)
