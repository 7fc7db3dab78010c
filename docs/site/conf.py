"""The site. `make docs` copies this folder into build/manual, beside the Markdown as it stands."""

import re
from importlib import import_module
from pathlib import Path

from sphinx.application import Sphinx

project = "isofactor"
extensions = [
    "myst_parser",
    "numpydoc",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx_gallery.gen_gallery",
]
exclude_patterns, templates_path = ["docs/site", "templates"], ["templates"]
html_theme, html_title, html_show_copyright, html_copy_source = "furo", project, False, False
html_static_path, html_css_files, smartquotes = ["static"], ["site.css"], False
myst_heading_anchors, myst_fence_as_directive = 4, ["math"]
myst_enable_extensions = ["dollarmath"]

default_role = "py:obj"
autodoc_typehints, toc_object_entries_show_parents = "none", "hide"
numpydoc_show_class_members = False

sphinx_gallery_conf = {
    "examples_dirs": "../../examples",
    "gallery_dirs": "examples",
    "filename_pattern": "",
    "ignore_repr_types": "Figure",
    "within_subsection_order": "FileNameSortKey",
    "abort_on_example_error": True,
    "download_all_examples": False,
    "write_computation_times": False,
    "show_signature": False,
}

# It is made in C++, which gives it no docstring.
import_module("isofactor").ConvergenceError.__doc__ = "The eigensolver found no accurate answer."

# The reference has a page for each name that a public module exports.
(reference := Path(__file__).with_name("reference")).mkdir(exist_ok=True)
for name in ("", ".plot", ".metrics", ".datasets", ".nn", ".gan"):
    module = import_module(f"isofactor{name}")
    listed = "\n   ".join(own for own in module.__all__ if own not in ("datasets", "metrics"))
    (reference / f"{module.__name__}.rst").write_text(
        f"{module.__name__}\n{'=' * len(module.__name__)}\n\n.. automodule:: {module.__name__}\n\n"
        f".. autosummary::\n   :toctree: names\n   :nosignatures:\n\n   {listed}\n"
    )


def _relink(_: Sphinx, __: str, source: list[str]) -> None:
    """An example's link leads to its page here, and a link to other code becomes its text."""
    text = re.sub(r"(\]\((?:\.\./)?examples/\w+)\.py\)", r"\1.rst)", source[0])
    code = r"\[([^]]+)\]\(\.\./(?:benchmarks|cpp|examples/cpp|python|tests)[^)]*\)"
    source[0] = re.sub(code, r"\1", text).replace("../README.md", "../index.md")


def setup(app: Sphinx) -> None:
    app.connect("source-read", _relink)
