"""Templates to HTML, with every value escaped, and a page's tables and charts to files."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from inktrace import __version__
from inktrace.audit.findings import unit_explained
from inktrace.evaluation.tables import Table
from inktrace.evaluation.verdict import tone_of
from inktrace.evaluation.wording import KNOWS
from inktrace.io.writing import table_bytes
from inktrace.plotting.charts import Chart
from inktrace.report import layout


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("inktrace.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"version": __version__, "geometry": layout, "tone_of": tone_of}
    environment.globals |= {"unit_explained": unit_explained, "knows": KNOWS}
    environment.filters["prose"] = _prose
    environment.filters["share"] = lambda value: f"{100 * value:z.1f}%"
    environment.tests["table"] = lambda item: isinstance(item, Table)
    return environment


def _prose(text: str) -> str:
    """A message that was written for a terminal, with its `commands` set as code."""
    return (
        Markup(re.sub(r"`([a-z-][\w .=-]*)`", r"<code>\1</code>", str(escape(text)))) if "`" in text else text
    )


def render(template_name: str, **values: Any) -> str:
    return _environment().get_template(template_name).render(**values)


def item_files(items: Sequence[Table | Chart], figure_format: str | None) -> dict[str, bytes | str]:
    """Each table as CSV and, if a format is given, each figure."""
    files: dict[str, bytes | str] = {}
    for item in items:
        if isinstance(item, Table):
            files[f"tables/{item.name}.csv"] = table_bytes(f"{item.name}.csv", item.values)
        elif figure_format:
            files[f"figures/{item.name}.{figure_format}"] = item.render(figure_format, 300)
    return files
