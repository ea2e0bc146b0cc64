"""The site's API pages, from the docstrings and from `--help`. Any `om.name` in a page links to them."""

import re
import textwrap
from pathlib import Path

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx
from sphinx.config import Config
from typer.main import get_command
from typer.testing import CliRunner

from omidient.cli import app as command_line
from scripts.build_reference import public_names

R_SITE = """\
The R package has pages of its own: `the help of every function <../../r/reference/index.html>`_, and the
tutorial `from a MultiAssayExperiment through limma to KEGG <../../r/articles/omidient.html>`_.
"""


def heading(title: str, line: str) -> str:
    return f"{title}\n{line * len(title)}\n\n"


def python_page() -> str:
    text = heading("Python", "=") + ".. currentmodule:: omidient\n\n"
    for title, names in public_names().items():
        listed = "".join(f"   {name.removeprefix('om.')}\n" for name in names)
        text += (
            f"{heading(title, '-')}.. autosummary::\n   :toctree: generated\n   :nosignatures:\n\n{listed}\n"
        )
    return text


def commands_page() -> str:
    text = heading("Commands", "=")
    for name in get_command(command_line).commands:
        usage = CliRunner().invoke(command_line, [name, "--help"], prog_name="omidient").output
        text += f"{heading(name, '-')}.. code-block:: text\n\n{textwrap.indent(usage, '   ')}\n"
    return text


def write_pages(app: Sphinx, config: Config) -> None:
    folder = Path(app.confdir, "api")
    folder.mkdir(exist_ok=True)
    (folder / "python.rst").write_text(python_page(), "utf-8")
    (folder / "r.rst").write_text(heading("R", "=") + R_SITE, "utf-8")
    (folder / "commands.rst").write_text(commands_page(), "utf-8")


def skip_member(app: Sphinx, kind: str, name: str, *others: object) -> bool | None:
    """scikit-learn gives every estimator methods for routing metadata, which no model here uses."""
    return name.endswith(("_request", "_metadata_routing")) or None


def link_names(app: Sphinx, page: nodes.document) -> None:
    for literal in list(page.findall(nodes.literal)):
        name = re.match(r"om(\.[\w.]+)", literal.astext())
        if name and not isinstance(literal.parent, nodes.reference | nodes.title | pending_xref):
            link = pending_xref(refdomain="py", reftype="obj", reftarget=f"omidient{name[1]}")
            literal.replace_self(link)
            link += literal


def setup(app: Sphinx) -> None:
    app.setup_extension("sphinx.ext.autosummary")
    app.connect("config-inited", write_pages)
    app.connect("autodoc-skip-member", skip_member)
    app.connect("doctree-read", link_names)
