"""The documentation site. Its source is the repository's root, so that a page's links work in both places."""

import sys
from pathlib import Path

from jupyter_client import AsyncKernelManager

import omidient

sys.path[:0] = [str(Path(__file__).parent / "_sphinx"), str(Path(__file__).parents[1])]

project = "omidient"
author = "The omidient authors"
copyright = f"2027, {author}"
release = omidient.__version__

extensions = [
    "api_pages",
    "markdown_pages",
    "myst_nb",
    "sphinx.ext.autosummary",
    "sphinx.ext.napoleon",
    "sphinx_copybutton",
]
root_doc = "README"
include_patterns = ["*.md", "docs/**", "vignettes/*.md"]
exclude_patterns = [".*", "build", "docs/_*"]

templates_path = ["_templates"]
default_role = "literal"
autodoc_typehints = "none"
autodoc_default_options = {"members": True, "inherited-members": "BaseEstimator,BaseException"}
napoleon_use_rtype = False
# A "Returns" section is prose here, not a list of types.
napoleon_custom_sections = [("Returns", "notes_style")]

myst_heading_anchors = 3
nb_execution_mode = "force"
nb_execution_in_temp = True
nb_execution_raise_on_error = True
nb_execution_timeout = 600
nb_merge_streams = True
# Progress bars and mudata's notices of its next release.
nb_output_stderr = "remove"
# A kernel warns if its connection is plain text, and myst-nb has no option for this.
AsyncKernelManager.transport_encryption = "auto"

html_theme = "sphinx_book_theme"
html_title = f"omidient {release}"
html_static_path = ["_static"]
html_css_files = ["site.css"]
html_theme_options = {"home_page_in_toc": True, "use_fullscreen_button": False, "navbar_persistent": []}
