"""Progress bars and tables in the terminal."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from rich import box
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn
from rich.table import Table


def format_command(*arguments: object) -> str:
    """Return a shell-quoted command line that uses the current process's entry point."""
    program = [sys.executable, sys.argv[0]] if Path(sys.argv[0]).name == "main.py" else ["maskpong"]
    if shutil.which("python") == sys.executable and len(program) == 2:
        program[0] = "python"
    command_line = [*program, *map(str, arguments)]
    return subprocess.list2cmdline(command_line) if os.name == "nt" else shlex.join(command_line)


def track_progress[Item](items: Iterable[Item], total: int, label: str) -> Iterator[Item]:
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(
        *columns,
        console=console,
        transient=True,
        refresh_per_second=2,
        disable=not console.is_terminal,
    ) as progress:
        task = progress.add_task(label, total=total)
        for item in items:
            yield item
            progress.advance(task)


def print_table(rows: Sequence[Mapping[str, str]]) -> None:
    """Print `rows`, whose common keys become the headings. Values are never truncated."""
    console = Console(markup=False, emoji=False, highlight=False)
    table = _create_table(rows)
    width = console.measure(table, options=console.options.update_width(10_000)).maximum
    if not console.is_terminal or width <= console.width:
        console.width = max(console.width, width)
        console.print(table)
        return
    # The table exceeds the terminal width: print it transposed, in chunks of rows.
    rows_per_table = max((console.width - 18) // 18, 1)
    for start in range(0, len(rows), rows_per_table):
        table = Table(box=box.ROUNDED, show_header=False)
        for heading in rows[0]:
            table.add_row(heading, *(row[heading] for row in rows[start : start + rows_per_table]))
        for column in table.columns:
            column.overflow = "fold"
        console.print(table)


def _create_table(rows: Sequence[Mapping[str, str]]) -> Table:
    table = Table(*rows[0], box=box.SIMPLE_HEAD, padding=(0, 1, 0, 0), show_edge=False)
    for row in rows:
        table.add_row(*row.values())
    return table
