"""Sphinx settings. Build with `sphinx-build -W docs docs/_build`."""

import sys
from importlib import metadata
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent / "_ext"))

project = "Butterfly Placement"
release = metadata.version("butterfly-placement")
extensions = ["api_reference", "oslo_config.sphinxext", "oslo_policy.sphinxext"]
exclude_patterns = ["_build"]
default_role = "literal"
highlight_language = "text"
html_show_copyright = False
html_theme_options = {"page_width": "1200px", "body_max_width": "none"}
# Pygments reads a console block line by line, so it stumbles on a quoted body that spans lines, but draws it well.
suppress_warnings = ["misc.highlighting_failure"]
