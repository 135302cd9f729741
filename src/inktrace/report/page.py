"""Templates to HTML. Every value is escaped."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from inktrace import __version__


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("inktrace.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["version"] = __version__
    return environment


def render(template_name: str, **values: Any) -> str:
    return _environment().get_template(template_name).render(**values)
