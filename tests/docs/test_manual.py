"""The manual's examples run, and its links lead somewhere. examples.R runs the R blocks."""

import re
import shlex
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from typer.testing import CliRunner

from omidient import registry
from omidient.cli import app
from scripts.build_reference import files

ROOT = Path(__file__).parents[2]
PAGES = {
    path.relative_to(ROOT).as_posix(): MarkdownIt().enable("table").parse(path.read_text("utf-8"))
    for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("vignettes/*.md")])
}
pytestmark = pytest.mark.filterwarnings(
    # So small a cohort has few findings.
    "ignore:No cluster stands apart",
    "ignore:No term is significant",
    "ignore:The class '(Her2|Normal)'",
    "ignore:The file leaves out the subtypes",
    "ignore:The model's file leaves out",
    # The second study of the tutorial has half of the genes.
    "ignore:Omic 'mrna' lacks",
    # scanpy 1.11 on matplotlib 3.11.
    "ignore:The set_bad function:PendingDeprecationWarning",
    # muon shows its plot, and the tests have no screen.
    "ignore:FigureCanvasAgg is non-interactive",
)


def examples(page):
    """Yield the language and code of each example. Python keeps its line numbers, for tracebacks."""
    for above, block in zip(PAGES[page], PAGES[page][1:], strict=False):
        if block.type != "fence" or above.content.startswith("<!-- not run: "):
            continue
        if block.info == "python":
            yield "python", "\n" * (block.map[0] + 1) + block.content
        elif block.info == "sh":
            for line in re.findall(r"^omidient (.*)", block.content.replace("\\\n", ""), re.MULTILINE):
                yield "omidient", line


@pytest.mark.usefixtures("_as_a_reader")
@pytest.mark.parametrize("page", [page for page in PAGES if any(examples(page))])
def test_the_examples_of_a_page_run_in_order(page):
    names = {}
    for language, code in examples(page):
        if language == "python":
            exec(compile(code, ROOT / page, "exec"), names)
        else:
            result = CliRunner().invoke(app, shlex.split(code, comments=True), catch_exceptions=False)
            assert result.exit_code == 0, f"omidient {code}\n{result.output}"


def anchors(page):
    pairs = zip(PAGES[page], PAGES[page][1:], strict=False)
    titles = [text.content.lower() for opening, text in pairs if opening.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles}


def leads_somewhere(page, link):
    name, _, anchor = link.partition("#")
    target = ((ROOT / page).parent / name).resolve() if name else ROOT / page
    return target.exists() and (not anchor or anchor in anchors(target.relative_to(ROOT).as_posix()))


def links(page):
    children = [child for token in PAGES[page] for child in token.children or ()]
    targets = [child.attrs.get("href") or child.attrs.get("src") for child in children]
    return [target for target in targets if target and "://" not in target]


def test_relative_links_and_their_anchors_resolve():
    assert links("README.md")
    assert [(page, link) for page in PAGES for link in links(page) if not leads_somewhere(page, link)] == []


def test_every_stored_picture_is_shown():
    shown = {Path(link).name for page in PAGES for link in links(page)}
    assert {path.name for path in ROOT.glob("docs/figures/*")} - shown == set()


def test_the_readme_lists_every_page():
    assert set(PAGES) - {"README.md", *links("README.md")} == set()


def test_the_gallery_draws_and_shows_every_plot():
    gallery = (ROOT / "docs" / "plots.md").read_text("utf-8")
    shown = re.findall(r"^om\.pl\.(\w+)\(.*\n```\n\n!\[.*\]\(figures/\1\.png\)", gallery, re.MULTILINE)
    assert sorted(shown) == sorted(registry.exports("pl"))


def test_the_reference_the_stubs_and_rs_names_follow_the_registry():
    stale = [path.name for path, text in files().items() if path.read_text("utf-8") != text]
    assert stale == [], "Run scripts/build_reference.py."
