"""Prints tables for people, plain lines for pipes, and JSON for scripts."""

import json
import os
import re
import shutil
import sys
import textwrap
from collections.abc import Sequence
from typing import Any

import click
import jmespath

from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import printable as printable
from ansible_collections.tffleet.tensorflow.plugins.module_utils.redaction import public
from tffleet.options import Output

_ID_SHOWN = 8
Cell = str | tuple[str, str]  # text, or text and its colour


def print_json(value: Any, output: Output) -> None:
    try:
        selected = output.query.search(public(value)) if output.query else public(value)
    except jmespath.exceptions.JMESPathError as error:
        raise FleetError("bad-setting", f"--query: {error}", "Look at the whole object with --json.") from error
    click.echo(json.dumps(selected, indent=2))


def print_table(headings: Sequence[str], rows: Sequence[Sequence[Cell]], spare: Sequence[str] = ()) -> None:
    """Print a table. `spare` names the columns that a narrow terminal can do without, the least needed first."""
    if not rows:
        return
    styled = [[(cell, "") if isinstance(cell, str) else cell for cell in row] for row in rows]
    if not sys.stdout.isatty():
        for line in [headings, *([text for text, _ in row] for row in styled)]:
            click.echo("\t".join(printable(" ".join(text.split())) or "-" for text in line))
        return
    from tffleet.display.table import print_fitted  # importing rich takes as long as planning hundreds of hosts

    print_fitted(headings, [[(printable(text), colour) for text, colour in row] for row in styled], spare)


def print_note(label: str, colour: str, text: str, remedy: str = "", err: bool = False) -> None:
    lines = [f"{label} {printable(text)}", *([f"  Remedy: {printable(remedy)}"] if remedy else [])]
    if (sys.stderr if err else sys.stdout).isatty():
        lines = [_wrapped(line) for paragraph in lines for line in paragraph.split("\n")]
    head = label if os.environ.get("NO_COLOR") else click.style(label, fg=colour, bold=True)
    click.echo(head + "\n".join(lines).removeprefix(label), err=err)


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}"


def _wrapped(line: str) -> str:
    """Paths and `commands` stay whole, so that they can be copied."""
    glued = re.sub(r"`[^`]*`|^\S+ ", lambda found: found[0].replace(" ", "\0"), line)
    width = min(shutil.get_terminal_size().columns, 120)
    text = textwrap.fill(glued, width, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)
    return text.replace("\0", " ")


def short_id(wheel_id: str | None) -> str:
    return (wheel_id or "")[:_ID_SHOWN]
