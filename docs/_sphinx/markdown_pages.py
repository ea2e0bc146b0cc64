"""Turn the plain Markdown of the repository into the site: executed notebooks, and a table of contents."""

import json
import re
import shutil
from pathlib import Path

from sphinx.application import Sphinx

EXECUTED = ("vignettes/", "docs/plots")
NOTEBOOK = "---\nfile_format: mystnb\nkernelspec: {name: python3, display_name: Python}\n---\n"
SHORT_NUMBERS = "import pandas\npandas.options.display.precision = 3\n"
# A picture right under a Python block is a stored copy of what the block draws.
EXAMPLE = re.compile(
    r"(?P<skipped><!-- not run: [^\n]*\n)?^```(?P<language>python|sh)\n(?P<code>.*?)^```\n"
    r"(?P<picture>\n!\[(?P<alt>[^\]]*)\]\([^)]*/(?P<file>\w+\.png)\)\n)?",
    re.DOTALL | re.MULTILINE,
)
# %%bash would hand over its output in pieces that break lines.
SHELL = """\
import subprocess
done = subprocess.run({!r}, shell=True, text=True, capture_output=True)
assert done.returncode == 0, done.stderr
print(done.stdout)
"""
R_TUTORIAL = re.compile(r"\[([^\]]*)\]\(([./]*)r_wrapper/vignettes/(\w+)\.Rmd\)")


def cell(code: str, **metadata: object) -> str:
    return f"```{{code-cell}} ipython3\n---\n{json.dumps(metadata)}\n---\n{code}```\n"


def as_cells(example: re.Match) -> str:
    if example["skipped"]:
        return example[0]
    if example["language"] == "sh":
        hidden = cell(SHELL.format(example["code"]), tags=["remove-input"])
        return f"```sh\n{example['code']}```\n\n{hidden}{example['picture'] or ''}"
    if not example["picture"]:
        return cell(example["code"])
    return cell(example["code"], stored_as=example["file"], mystnb={"image": {"alt": example["alt"]}})


def contents(readme: str) -> str:
    """A part of the sidebar for each row of the README's table of pages."""
    rows = re.findall(r"^\| (\w[^|]*) \|(.*\.md\).*)", readme.partition("## Documentation")[2], re.MULTILINE)
    parts = {caption: re.findall(r"\(([\w/-]+)\.md\)", links) for caption, links in rows}
    parts["API"] = ["docs/api/python", "docs/api/r", "docs/api/commands"]
    return "".join(
        f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n" + "\n".join(pages) + "\n```\n"
        for caption, pages in parts.items()
    )


def prepare(app: Sphinx, page: str, source: list[str]) -> None:
    text = R_TUTORIAL.sub(r'<a href="\2r/articles/\3.html">\1</a>', source[0])
    if page.startswith(EXECUTED):
        text = NOTEBOOK + cell(SHORT_NUMBERS, tags=["remove-cell"]) + EXAMPLE.sub(as_cells, text)
    source[0] = text + contents(text) if page == app.config.root_doc else text


def add_index(app: Sphinx, error: Exception | None) -> None:
    if not error:
        shutil.copy(Path(app.outdir, f"{app.config.root_doc}.html"), Path(app.outdir, "index.html"))


def setup(app: Sphinx) -> None:
    app.connect("source-read", prepare)
    app.connect("build-finished", add_index)
