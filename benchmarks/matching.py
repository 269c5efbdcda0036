"""Measures what one `evaluate` table cannot: pooled shares, and controls that alter a player or V.

python -m benchmarks.matching [NAME ...] [--matches 30] [--seed 12000] [--model FILE]
"""

import argparse
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import batched, cycle
from pathlib import Path

import numpy as np

from maskpong.adjusters.condition import DIFFICULTY_OFFSETS, AdjusterSettings, Condition
from maskpong.adjusters.dial import ELO_PER_LOGIT
from maskpong.adjusters.ladder import Ladder, compute_level_ratings
from maskpong.adjusters.protocol import Adjustment, Situation
from maskpong.adjusters.rating import PlayerRating
from maskpong.adjusters.value import Value
from maskpong.agent.cli.terminal import print_table
from maskpong.agent.evaluation.comparison import Comparison
from maskpong.agent.evaluation.matches import MatchResult, MatchSpec, play_matches, play_series
from maskpong.agent.evaluation.snapshots import generate_pong_snapshots
from maskpong.agent.inference.conditions import create_adjuster
from maskpong.agent.model.checkpoint import Checkpoint, load_checkpoint
from maskpong.game.emulator import court
from maskpong.game.paths import DEFAULT_MODEL
from maskpong.game.players.protocol import Player, View
from maskpong.game.players.registry import make_opponent
from maskpong.game.reporting.statistics import Mean
from maskpong.game.reporting.summary import Summary

POOLED_OPPONENTS = ["novice", "fitted", "casual", "skilled"]


@dataclass(frozen=True)
class Options:
    checkpoint: Checkpoint
    match_count: int
    seed: int
    opponents: list[str]

    def evaluate(self, adjuster: str, **changes: object) -> dict[str, list[MatchResult]]:
        fields = {"match_count": self.match_count, "seed": self.seed} | changes
        comparison = Comparison.create(self.checkpoint, [adjuster], self.opponents, **fields)
        records = comparison.run(None)
        results = batched(
            (record.result for record in records), comparison.match_count, strict=True
        )
        return dict(zip(self.opponents, map(list, results), strict=True))


def summarise_results(label: str, results: Iterable[MatchResult]) -> dict[str, str]:
    summary, one_point_count, ratings = Summary(), 0, []
    for result in results:
        summary.add_outcome(result.outcome)
        one_point_count += abs(result.outcome.score_gap) == 1
        ratings += [result.rating.elo] if result.rating else []
    cells = summary.format_cells()
    del cells["steps a match"]
    extra = {
        "by one point": f"{one_point_count / summary.matches:.0%}",
        "Elo (SD)": f"{np.mean(ratings):.0f} ({np.std(ratings):.0f})" if ratings else "",
    }
    return {"": label} | cells | extra


def print_groups(groups: dict[str, Sequence[MatchResult]]) -> None:
    pooled = [result for name in POOLED_OPPONENTS for result in groups.get(name, [])]
    rows = [summarise_results(*group) for group in groups.items()]
    print_table([*rows, summarise_results("pooled", pooled)] if pooled else rows)


def measure_balanced(options: Options) -> None:
    print_groups(options.evaluate("balanced"))


def measure_difficulty(options: Options) -> None:
    """`even` is `measure_balanced`'s."""
    rows = []
    for difficulty in (
        name for name, difficulty_offset in DIFFICULTY_OFFSETS.items() if difficulty_offset
    ):
        groups = options.evaluate(f"balanced:difficulty={difficulty}")
        rows.append(summarise_results(difficulty, (r for group in groups.values() for r in group)))
    print_table(rows)


def create_scaled_player(name: str, seed: int, trait_seed: int, scale: float) -> Player | None:
    player = make_opponent(name, seed, trait_seed)
    player.aim_error_scale = scale
    return player


def create_returning_adjuster(checkpoint: Checkpoint, rating: PlayerRating, _: PlayerRating):
    return create_adjuster(Condition("balanced"), checkpoint, 0, rating)


def measure_series(options: Options) -> None:
    """Three usual matches, then the fourth twice from the same rating: aiming better, and worse."""
    groups = options.evaluate("balanced", match_count=3 * options.match_count, series_length=3)
    print("Second and third matches:")
    print_groups({name: [*results[1::3], *results[2::3]] for name, results in groups.items()})
    rows = []
    for scale in (0.8, 1.25):
        specs = []
        for name, results in groups.items():
            for index, third in enumerate(results[2::3]):
                trait_seed, seed = options.seed + 3 * index, options.seed + 10**6 + index
                adjuster = partial(create_returning_adjuster, options.checkpoint, third.rating)
                opponent = partial(create_scaled_player, name, seed, trait_seed, scale)
                specs.append(MatchSpec(adjuster, opponent, seed))
        rows.append(
            summarise_results(f"aim error x {scale}", play_matches(options.checkpoint, specs))
        )
    print("Fourth matches:")
    print_table(rows)


def measure_rating(options: Options) -> None:
    """One steady player of each kind: their rating after three matches, and their odds by level."""
    checkpoint, rows = options.checkpoint, []
    levels = compute_level_ratings(checkpoint.dial)
    create_balanced = partial(create_adjuster, Condition("balanced"), checkpoint, 0)
    for name in options.opponents:

        def create_spec(adjuster, seed: int, name: str = name) -> MatchSpec:
            return MatchSpec(adjuster, partial(make_opponent, name, seed, options.seed), seed)

        def create_series(index: int) -> list[MatchSpec]:
            return [create_spec(create_balanced, options.seed + 3 * index + n) for n in range(3)]

        results = list(play_series(checkpoint, create_series, options.match_count, None))
        ratings = [result.rating.elo for result in results[2::3]]
        rating = float(np.mean(ratings))
        row = {"player": name, "rating (SD)": f"{rating:.0f} ({np.std(ratings, ddof=1):.0f})"}
        for offset in (-200, -100, 0, 100, 200):
            index = int(np.abs(np.array(levels) - rating - offset).argmin())
            ladder = partial(create_ladder, checkpoint, index + 1)
            seeds = range(options.seed + 10**6, options.seed + 10**6 + options.match_count)
            specs = [create_spec(ladder, seed + 1000 * index) for seed in seeds]
            outcomes = [result.outcome for result in play_matches(checkpoint, specs)]
            won, lost = np.sum([(o.opponent_score, o.agent_score) for o in outcomes], axis=0) + 0.5
            error = 400 * np.log10(won / lost) - (rating - levels[index])
            margin = 1.96 * ELO_PER_LOGIT * (1 / won + 1 / lost) ** 0.5
            row[f"error at {offset:+}"] = f"{error:+.0f} ±{margin:.0f} (level {index + 1})"
        rows.append(row)
    print_table(rows)


def create_ladder(checkpoint: Checkpoint, level: int, _: PlayerRating) -> Ladder:
    return Ladder(checkpoint.dial, level)


class ReplayedValue(Value):
    """`value`, fed the V of another match, which repeats if this match is longer."""

    def __init__(self, checkpoint: Checkpoint, values: list[float], _: PlayerRating) -> None:
        super().__init__(checkpoint.dial)
        self._values = cycle(values)

    def adjust(self, situation: Situation) -> Adjustment:
        return super().adjust(Situation(next(self._values)))


def measure_value(options: Options) -> None:
    """Also the control, in which `novice` and `skilled` are each played with the other's V."""
    groups, rows = options.evaluate("value", keep_steps=True), []
    print_groups(groups)
    for name, source in (("novice", "skilled"), ("skilled", "novice")):
        if not {name, source} <= groups.keys():
            return
        specs = [
            MatchSpec(
                partial(
                    ReplayedValue, options.checkpoint, [step["value"] for step in result.steps]
                ),
                partial(make_opponent, name, seed),
                seed,
            )
            for seed, result in enumerate(groups[source], options.seed)
        ]
        swapped = play_matches(options.checkpoint, specs)
        rows.append(summarise_results(f"{name}, the V of {source}", swapped))
    print_table(rows)


def measure_lit_cells(options: Options) -> None:
    """Over one match against each opponent."""
    rows = []
    for adjuster in ("balanced", "value"):
        for opponent in options.opponents:
            rule = create_adjuster(Condition(adjuster), options.checkpoint, options.seed)
            moments = generate_pong_snapshots(options.checkpoint, rule, opponent, options.seed)
            counts = np.array([m.decision.lit_cell_count for m, _ in moments])
            narrowed = np.mean((counts > 0) & (counts <= 50))
            rows.append(
                {"adjuster": adjuster, "opponent": opponent, "steps": str(len(counts))}
                | {"1 to 50 cells lit": f"{narrowed:.1%}", "mean lit": f"{counts.mean():.1f}"}
            )
    print_table(rows)


class HalfMissingPlayer:
    """Returns each ball with probability 0.5, off a random part of the paddle."""

    def __init__(self, seed: int) -> None:
        self._rng, self._column = random.Random(seed), 0.0
        self._misses, self._offset_px = False, 0.0

    def move(self, view: View) -> float:
        column, row = view.ball or (court.WIDTH, view.paddle)
        if view.ball is None or (column > self._column and column > court.WIDTH / 2):
            self._misses, self._offset_px = self._rng.random() < 0.5, self._rng.uniform(-5, 5)
        self._column = column
        if self._misses:
            return court.BOTTOM if row < court.MIDDLE else court.TOP
        return row + self._offset_px


def measure_weak_end(options: Options) -> None:
    threshold = options.checkpoint.dial.thresholds[0]
    adjuster = partial(
        create_adjuster,
        Condition("fixed", AdjusterSettings(threshold=threshold)),
        options.checkpoint,
        0,
    )
    seeds = range(options.seed, options.seed + options.match_count)
    specs = [MatchSpec(adjuster, partial(HalfMissingPlayer, seed), seed) for seed in seeds]
    results, serves = list(play_matches(options.checkpoint, specs)), Mean()
    for result in results:
        returned = [not shot.missed for shot in result.outcome.agent_shots if shot.is_serve]
        serves.add(sum(returned), len(returned))
    print_table([summarise_results(f"threshold {threshold}", results)])
    print(f"Serves returned: {serves.format_text(0, percent=True)}")


MEASUREMENTS = {
    name.removeprefix("measure_"): function
    for name, function in list(globals().items())
    if name.startswith("measure_")
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("names", nargs="*", choices=MEASUREMENTS)
    parser.add_argument("--matches", type=int, default=30)
    parser.add_argument("--seed", type=int, default=12_000)
    parser.add_argument("--opponent", nargs="+", default=POOLED_OPPONENTS)
    parser.add_argument("--model", type=Path, default=DEFAULT_MODEL)
    flags = parser.parse_args()
    for name in flags.names or MEASUREMENTS:
        print(f"\n{name}", flush=True)
        MEASUREMENTS[name](
            Options(load_checkpoint(flags.model), flags.matches, flags.seed, flags.opponent)
        )
