"""The progress bar of a training run."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console

from maskpong.agent.training.progress import Progress
from maskpong.agent.training.settings import Settings

_LOG_INTERVAL_SECONDS = 30  # When the output is a file.


@contextmanager
def show_training_progress(settings: Settings, progress: Progress) -> Iterator[Callable[[], None]]:
    """Yield a callback to call after each update of `progress`."""
    console = Console(stderr=True)
    remaining_label = "left" if settings.stop_score == float("inf") else "left at most"
    columns = (
        bars.BarColumn(14),
        "{task.description}",
        bars.TimeRemainingColumn(),
        remaining_label,
    )
    with bars.Progress(
        *columns,
        console=console,
        refresh_per_second=1,
        speed_estimate_period=300,  # Longer than the pause for confirming --stop-score.
        disable=not console.is_terminal,
    ) as bar:
        task = bar.add_task("starting", total=settings.steps, completed=progress.steps)
        last_print_time = time.monotonic()

        def refresh_display() -> None:
            nonlocal last_print_time
            score = "n/a" if progress.score is None else f"{progress.score:.1f}"
            text = f"{progress.steps:,} steps, {bar.tasks[0].speed or 0:,.0f}/s, score {score}"
            bar.update(task, completed=progress.steps, description=text)
            if (
                not console.is_terminal
                and time.monotonic() - last_print_time > _LOG_INTERVAL_SECONDS
            ):
                last_print_time = time.monotonic()
                console.print(
                    f"{text}, {(bar.tasks[0].time_remaining or 0) / 60:.0f} min {remaining_label}"
                )

        yield refresh_display
