"""The `calibrate` command."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from maskpong.adjusters.protocol import WIN
from maskpong.agent.cli.flags import (
    Force,
    Names,
    RequiredModel,
    Seed,
    Workers,
    limit_range,
    split_names,
)
from maskpong.agent.cli.terminal import print_table, track_progress
from maskpong.game.errors import UserError
from maskpong.game.outputs import check_output
from maskpong.game.reporting.statistics import Z_95, format_proportion

if TYPE_CHECKING:
    from maskpong.agent.evaluation.sweep import Sweep, Trial

CALIBRATION_OPPONENTS = ["novice", "casual", "skilled"]
CALIBRATION_STEPS = 18_000


class NoThresholdEffectError(UserError):
    """The model plays about as well at every threshold."""


def calibrate(
    *,
    model: RequiredModel,
    out: Path | None = None,
    opponent: Names = None,
    steps: Annotated[int, limit_range(200, 10**6)] = CALIBRATION_STEPS,
    mask_scale: Annotated[float, limit_range(0.01, 100)] = 1.0,
    mask_shift: Annotated[float, limit_range(-20, 20)] = 0.0,
    seed: Seed = 0,
    workers: Workers = None,
    force: Force = False,
) -> None:
    """Measure a Pong model's strength at each threshold, and store the curve with it.

    Args:
        out: Where to save it. [default: in place]
        opponent: One or more of evaluate's. [default: novice, casual and skilled]
        steps: To play at each threshold, shared among the opponents.
        mask_scale: First multiply the policy mask's logits by this. It makes another model.
        mask_shift: Then add this to them.
    """
    from maskpong.agent.evaluation.sweep import Sweep
    from maskpong.agent.model.checkpoint import load_checkpoint
    from maskpong.game.players.registry import normalise_opponent

    names = split_names(opponent or CALIBRATION_OPPONENTS)
    opponents = list(dict.fromkeys(map(normalise_opponent, names)))
    checkpoint = load_checkpoint(model)
    if (mask_scale, mask_shift) != (1, 0):
        if out is None:
            raise UserError("--mask-scale and --mask-shift change the weights, so they need --out.")
        checkpoint = checkpoint.rescale_policy_mask(mask_scale, mask_shift)
    sweep = Sweep(checkpoint, opponents, steps, seed, workers)
    run_calibration(sweep, out or model, force=force)


def run_calibration(sweep: Sweep, out: Path, *, force: bool = False) -> None:
    """Save the calibrated model at `out`, and a plot of its curves in the same directory."""
    from maskpong.agent.evaluation import calibration
    from maskpong.agent.evaluation.calibration_plot import is_calibration_plot, plot_trials

    checkpoint = sweep.checkpoint
    checkpoint.check_save_path(out, force=force, recalibrating=True)
    plot_path = out.with_name(f"{out.stem}-calibration.png")
    check_output(plot_path, force=force, is_replaceable=is_calibration_plot)
    checkpoint.require_pong()
    checkpoint.require_policy_mask("calibration")
    trials = {
        name: sweep.run_trials(name, track_progress) for name in checkpoint.architecture.branches
    }
    for name, branch_trials in trials.items():
        print(f"The {name} branches against {', '.join(sweep.opponents)}:")
        _print_trials(branch_trials)
    print("Ranges and ± are 95% intervals, which count each ball or point as independent.")
    curves = {
        n: calibration.create_curve(t)
        for n, t in trials.items()
        if calibration.has_threshold_effect(t)
    }
    if WIN not in curves:
        raise NoThresholdEffectError(
            f"The strength of {checkpoint.name} does not depend on the threshold, as far as "
            f"--steps={sweep.steps} can show. No calibration was stored."
        )
    dial = calibration.fit_dial(trials[WIN])
    replace(checkpoint, calibration=curves, dial=dial).save(out)
    plot_trials(trials[WIN], dial, plot_path)
    if dial is None:
        print("Its share of points does not fall with the threshold, so its ratings are nominal.")
    else:
        print(
            f"The dial runs from {dial.ratings[0]:.0f} Elo at threshold {dial.thresholds[0]:g} "
            f"to {dial.ratings[-1]:.0f} at {dial.thresholds[-1]:g}."
        )
    print(f"Saved {out}, and the curves in {plot_path}")


def _format_count(successes: int, count: int) -> str:
    return f"{successes}/{count}, {format_proportion(successes, count)}"


def _print_trials(trials: list[Trial]) -> None:
    from maskpong.agent.evaluation import calibration

    print_table(
        [
            {
                "threshold": "untouched" if trial.threshold is None else f"{trial.threshold:g}",
                "balls returned": _format_count(trial.total.balls_returned, trial.total.balls),
                "serves returned": _format_count(trial.total.serves_returned, trial.total.serves),
                "points won": _format_count(trial.total.points_won, trial.total.points),
                "hits a point": f"{trial.total.hits_per_point:.1f}",
                "Elo": f"{rating:.0f} ±{Z_95 * error:.0f}",
            }
            for trial, rating, error in zip(trials, *calibration.fit_ratings(trials), strict=True)
        ]
    )
