"""Fits a table to a terminal. Rich sizes the columns, and this chooses which there is room for."""

from collections.abc import Mapping, Sequence

from rich import box
from rich.console import Console
from rich.measure import Measurement
from rich.table import Table
from rich.text import Text

_SHORT_CELL = 16  # such cells stay on one line


def print_fitted(headings: Sequence[str], rows: Sequence[Sequence[tuple[str, str]]], spare: Sequence[str]) -> None:
    """Print a table without its empty columns.

    Where room is short, a column that all rows agree on becomes a line below it. If that is not enough, `spare` go too.
    """
    console = Console(highlight=False)
    pairs = zip(headings, zip(*rows, strict=True), strict=True)
    columns = {heading: [Text(*cell) for cell in cells] for heading, cells in pairs if any(text for text, _ in cells)}
    notes = []

    def size() -> Measurement:
        return console.measure(_table(columns), options=console.options.update_width(10_000))

    for heading in sorted(list(columns)[1:], key=lambda heading: -len(columns[heading][0])):
        if len(rows) > 1 and len(set(map(str, columns[heading]))) == 1 and size().maximum > console.width:
            notes.append(Text.assemble((f"{heading}, for all: ", "bold"), columns.pop(heading)[0]))
    if dropped := [name for name in spare if name in columns and size().minimum > console.width and columns.pop(name)]:
        notes.append(Text(f"A wider terminal also shows: {', '.join(dropped)}", "dim"))
    console.print(_table(columns, wrap_all=size().minimum > console.width), *notes, "", sep="\n")


def _table(columns: Mapping[str, Sequence[Text]], wrap_all: bool = False) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0), pad_edge=False)
    for heading, cells in columns.items():
        short = max(map(len, cells)) <= _SHORT_CELL and not wrap_all
        table.add_column(heading, overflow="fold", no_wrap=short, min_width=max(map(len, cells)) if short else None)
    for row in zip(*columns.values(), strict=True):
        table.add_row(*row)
    return table
