"""The `evaluate` command."""

import time
from contextlib import closing
from typing import Annotated

from maskpong.adjusters.condition import AdjusterSettings
from maskpong.agent.cli.flags import (
    Count,
    Level,
    LogDir,
    Model,
    Names,
    Paper,
    Points,
    Seed,
    Threshold,
    Workers,
    limit_range,
    split_names,
)
from maskpong.agent.cli.terminal import print_table, track_progress
from maskpong.game.paths import DEFAULT_MODEL, resolve_log_directory


def evaluate(
    *,
    adjust: Names = None,
    opponent: Names = None,
    matches: Count = 10,
    series: Annotated[int, limit_range(1, 1000)] = 1,
    paper: Paper = False,
    threshold: Threshold = None,
    difficulty: Level = "even",
    model: Model = DEFAULT_MODEL,
    points: Points = 21,
    seed: Seed = 0,
    log_dir: LogDir = None,
    keep_steps: bool = False,
    keep_replays: bool = False,
    workers: Workers = None,
) -> None:
    """Play seeded matches with no window, and print their figures.

    Args:
        adjust: One or more of balanced (the default), value, score, fixed, inverse, none and
            FILE.py:Class. Each can carry its own settings, as in fixed:threshold=0.7.
        opponent: One or more of robot (the default), novice, fitted, casual, skilled, expert,
            keyboard, improving, tiring, quitting and FILE.py:Class.
        matches: For each adjuster against each opponent.
        series: Treat each run of this many seeds as one returning player, with a carried rating.
        keep_steps: Also log each step's V, threshold, branches and action.
        keep_replays: Also store a replay of each match.
    """
    from maskpong.agent.evaluation.comparison import Comparison, summarise_records
    from maskpong.agent.model.checkpoint import load_checkpoint

    comparison = Comparison.create(
        load_checkpoint(model),
        adjust and split_names(adjust),
        split_names(opponent or ["robot"]),
        AdjusterSettings(paper, threshold, difficulty),
        match_count=matches,
        seed=seed,
        points_to_win=points,
        series_length=series,
        keep_steps=keep_steps,
        keep_replays=keep_replays,
    )
    log_directory, start_time = resolve_log_directory(log_dir), time.perf_counter()
    with closing(comparison.run(log_directory, workers)) as records:
        total = len(comparison.pairings) * matches
        summaries = summarise_records(track_progress(records, total, "Matches"))
    seconds = time.perf_counter() - start_time
    print_table(
        [
            {"adjuster": label, "opponent": opponent} | summary.format_cells()
            for (label, opponent), summary in summaries.items()
        ]
    )
    step_count = sum(summary.steps.value * summary.matches for summary in summaries.values())
    print(
        "\nThe gap is the agent's score minus the opponent's. ± and ranges are 95% intervals over"
        " matches.\nNear misses and lost serves are shares of the points that the agent lost."
        "\nPlacement pays: misses on the hardest third of shots over those on the easiest."
        "\nDodges: the share of missed shots that the paddle had covered and then left."
        f"\n{step_count:,.0f} steps in {seconds:.0f} s. Logs: {log_directory}"
    )
