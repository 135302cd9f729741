"""MkDocs hooks: the reference pages are filled from the code, and no page may load from another host."""

import inspect
import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, Files
from typer import Context
from typer.main import get_command

import inktrace
from inktrace.cli.app import app

ROOT = Path(__file__).parents[2]
log = logging.getLogger("mkdocs.hooks")

FURTHER = {
    "Splits": ["evaluation.Split", "evaluation.stratified_folds", "evaluation.balanced_samplings"],
    "In submodules": [
        "workflows.simulate.simulated_cohort",
        "protocols.load_protocol",
        "protocols.split_subtasks",
        "kinematics.motion_of",
    ],
}
"""Functions that the manual imports from a submodule."""
PARTS = [
    "audit.findings.Check",
    "audit.findings.Finding",
    "evaluation.added_value.AddedValue",
    "evaluation.added_value.Figures",
    "evaluation.comparisons.Difference",
    "evaluation.predictions.Estimate",
    "evaluation.tables.Table",
    "evaluation.verdict.Verdict",
    "model.card.Card",
]
"""Classes that users meet inside what a function returns."""


def on_files(files: Files, config: Any) -> Files:
    changes = (ROOT / "CHANGELOG.md").read_text("utf-8").replace("](docs/", "](")
    files.append(File.generated(config, "changelog.md", content=changes))
    return files


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    make = {"commands.md": commands, "functions.md": functions, "classes.md": classes}.get(page.file.src_uri)
    return "\n\n".join([markdown, *make()]) if make else markdown


def on_post_page(html: str, page: Any, **_: Any) -> None:
    for address in re.findall(r'<(?:script|link|img|iframe)\b[^>]*\b(?:src|href)="((?:\w+:)?//[^"]*)', html):
        log.warning("%s loads %s from another host.", page.file.src_uri, address)


def commands() -> Iterator[str]:
    """Each command's own options. The panels of `--help` that several commands share come once, last."""
    every = dict(_leaves("inktrace", get_command(app)))
    panels = {name: _panels(command) for name, command in every.items()}
    tables = [table for own in panels.values() for table in own.items() if table[0]]
    shared = {}
    for title, rows in sorted(tables, key=tables.count, reverse=True):
        if tables.count((title, rows)) > 2:
            shared.setdefault(title, rows)
    for name, command in every.items():
        own = {title: rows for title, rows in panels[name].items() if shared.get(title) != rows}
        needed = [
            _spelling(p, command) for p in command.params if p.required or p.param_type_name == "argument"
        ]
        yield f"## {name.partition(' ')[2]}\n\n{_text(command.help)}"
        yield f"```sh\n{' '.join([name, *needed])} [OPTIONS]\n```"
        yield _table(row for rows in own.values() for row in rows)
        if others := [title for title in panels[name] if title not in own]:
            links = (f"[{title.lower()}](#{title.lower().replace(' ', '-')})" for title in others)
            yield f"Shared options: {'; '.join(links)}."
    yield "## Shared options"
    yield from (f"### {title}\n\n{_table(rows)}" for title, rows in shared.items())


def _leaves(name: str, command: Any) -> Iterator[tuple[str, Any]]:
    if not hasattr(command, "commands"):
        yield name, command
    for word, inner in getattr(command, "commands", {}).items():
        yield from _leaves(f"{name} {word}", inner)


def _panels(command: Any) -> dict[str | None, list[str]]:
    panels: dict[str | None, list[str]] = {}
    for each in command.params:
        shown = each.default not in (None, "") and each.default is not False
        meaning = _text(each.help) + f" Default: {each.default}." * shown
        row = f"| <code>{_text(_spelling(each, command))}</code> | {meaning} |"
        panels.setdefault(each.rich_help_panel, []).append(row)
    return panels


def _spelling(parameter: Any, command: Any) -> str:
    if parameter.param_type_name == "argument":
        return parameter.metavar or parameter.name.upper()
    return parameter.get_help_record(Context(command))[0]


def _text(words: str | None) -> str:
    return re.sub(r"([*_|])", r"\\\1", words or "").replace("<", "&lt;")


def _table(rows: Any) -> str:
    return "\n".join(["| Argument | Meaning |", "|---|---|", *rows])


def _public() -> dict[str, Any]:
    """What `inktrace` exports, by the name that users write. A module stands for its own functions."""
    found = {}
    for name in inktrace.__all__:
        value = getattr(inktrace, name)
        if inspect.ismodule(value):
            own = (
                f for f in vars(value).values() if inspect.isfunction(f) and f.__module__ == value.__name__
            )
            found |= {f"{name}.{f.__name__}": f for f in own if not f.__name__.startswith("_")}
        else:
            found[name] = value
    return found


def _entry(path: str, heading: str) -> str:
    return f"::: {path}\n    options:\n      heading: {heading}\n      toc_label: {heading}"


def _entries(values: dict[str, Any]) -> Iterator[str]:
    return (_entry(f"{value.__module__}.{value.__name__}", name) for name, value in values.items())


def functions() -> Iterator[str]:
    public = {name: value for name, value in _public().items() if inspect.isfunction(value)}
    names = [name.partition(" ")[2].replace(" ", ".") for name, _ in _leaves("inktrace", get_command(app))]
    yield "## The commands"
    yield from _entries({name: public[name] for name in names})
    yield "## Other functions"
    yield from _entries({name: value for name, value in public.items() if name not in names})
    for title, paths in FURTHER.items():
        yield f"## {title}"
        yield from (_entry(f"inktrace.{path}", path) for path in paths)


def classes() -> Iterator[str]:
    public = _public()
    exported = {name: value for name, value in public.items() if inspect.isclass(value)}
    yield "## In the package"
    yield from _entries(exported)
    yield "## What functions return"
    returned = {_returned(value) for value in public.values() if inspect.isfunction(value)}
    for path in sorted(returned - {None}, key=lambda path: path.rpartition(".")[2]):
        if (name := path.rpartition(".")[2]) not in exported:
            yield _entry(path, name)
    yield "## Parts of those"
    yield from (_entry(f"inktrace.{path}", path.rpartition(".")[2]) for path in PARTS)


def _returned(function: Any) -> str | None:
    """Where the class that a function returns is defined, if it is inktrace's."""
    kind = function.__annotations__.get("return")
    kind = function.__globals__.get(kind) if isinstance(kind, str) else kind
    ours = inspect.isclass(kind) and kind.__module__.startswith("inktrace.")
    return f"{kind.__module__}.{kind.__name__}" if ours else None
