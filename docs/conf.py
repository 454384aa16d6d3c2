"""Builds the docs as a site: sphinx-build docs site"""

import inspect
import re
import subprocess
import sys
from pathlib import Path

project = "fuzzymoo"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme, html_title = "furo", "fuzzymoo"
myst_heading_anchors = 3
myst_enable_extensions = ["dollarmath"]
default_role = "literal"
autodoc_typehints = "none"
autodoc_member_order = "bysource"
autodoc_inherit_docstrings = False
napoleon_use_ivar = True
suppress_warnings = ["ref.python"]  # A shape such as (n_clusters,) is taken for a reference.


def write_command_reference(app):
    """The commands' help, as Markdown that commands.md includes."""
    path = Path(app.srcdir, "_generated", "commands.txt")
    path.parent.mkdir(exist_ok=True)
    typer = [sys.executable, "-m", "typer", "fuzzymoo.cli.app", "utils", "docs"]
    options = ["--name", "fuzzymoo", "--title", "Commands", "--output", path]
    subprocess.run([*typer, *options], check=True, capture_output=True)


def keep_bars_as_text(app, what, name, member, options, lines):
    """In a docstring, |x| is a norm, and never a reStructuredText substitution."""
    lines[:] = [line if line.startswith("    ") else line.replace("|", r"\|") for line in lines]


def keep_underscores_as_text(app, what, name, member, options, lines):
    """In a shape, `n_clusters_` is a fitted attribute, and never a reStructuredText link."""
    for number, line in enumerate(lines):
        if line.startswith((":type", ":rtype", ":vartype")):
            lines[number] = re.sub(r"(?<=[a-z])_(?=[,)])", r"\\_", line)


def skip_inner_workings(app, what, name, member, skip, options):
    """A method for users lists its parameters or its result. The rest serve other modules."""
    is_method = what == "class" and inspect.isfunction(member)
    sections = "Parameters\n", "Returns\n"
    return skip or (is_method and not any(each in (member.__doc__ or "") for each in sections))


def setup(app):
    app.connect("autodoc-skip-member", skip_inner_workings)
    app.connect("autodoc-process-docstring", keep_bars_as_text)
    app.connect("autodoc-process-docstring", keep_underscores_as_text)
    app.connect("builder-inited", write_command_reference)
