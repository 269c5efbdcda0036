"""The `train` command's implementation: hardware detection, training and final evaluation."""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from maskpong.agent.cli.calibrate import (
    CALIBRATION_OPPONENTS,
    CALIBRATION_STEPS,
    NoThresholdEffectError,
    run_calibration,
)
from maskpong.agent.cli.terminal import format_command
from maskpong.agent.cli.training_display import show_training_progress
from maskpong.agent.evaluation.comparison import Comparison, summarise_records
from maskpong.agent.evaluation.sweep import Sweep
from maskpong.agent.model.checkpoint import Checkpoint, load_checkpoint
from maskpong.agent.training.a3c import train_a3c
from maskpong.agent.training.collector import EnvFactory
from maskpong.agent.training.distributed import (
    ProcessGroup,
    join_torchrun_group,
    start_local_group,
)
from maskpong.agent.training.hardware import describe_unused_gpu, detect_hardware
from maskpong.agent.training.learner import Learner
from maskpong.agent.training.plan import create_env
from maskpong.agent.training.progress import Progress
from maskpong.agent.training.run import Run
from maskpong.agent.training.settings import Settings
from maskpong.agent.training.synchronous import train_synchronously
from maskpong.game.errors import UserError

_EVALUATION_MATCH_COUNT, _EVALUATION_STEP_LIMIT = 6, 6_000


def run_training(out: Path, flags: dict[str, Any], resume: bool, init_path: Path | None) -> None:
    hardware = detect_hardware(allow_gpu=flags.get("device") != "cpu")
    if "device" not in flags and (advice := describe_unused_gpu()):
        print(advice, file=sys.stderr)
    init_model = load_checkpoint(init_path) if init_path else None
    model = None
    if not hardware.rank_count:
        run = Run(out, flags, hardware, resume, init_model)
        if not run.is_finished:
            model = _train_as_leader(run, None)
    else:
        with join_torchrun_group(gpu=hardware.gpu) as group:
            if group.rank:
                if arguments := group.gather(None)[0]:
                    start, settings, progress, create_model_env = arguments
                    train_synchronously(start, settings, progress, create_model_env, None, group)
                return
            run = Run(out, flags | {"workers": 1}, hardware, resume, init_model)
            if run.settings.algorithm == "a3c":
                raise UserError(
                    "A3C shares memory on one machine. Run it without torchrun, or add "
                    "--algorithm a2c."
                )
            group.gather(None if run.is_finished else _get_training_arguments(run))
            if not run.is_finished:
                model = _train_as_leader(run, group)
    if model:
        _finish_run(run, model)
    else:
        print(
            f"The run in {out} has already finished, at {run.progress.steps:,} steps. "
            "To train it further, raise --steps or --stop-score."
        )


def _get_training_arguments(run: Run) -> tuple[Checkpoint, Settings, Progress, EnvFactory]:
    create_model_env = partial(create_env, replace(run.start, weights={}, trainer_state={}))
    return run.start, run.settings, run.progress, create_model_env


def _train_as_leader(run: Run, group: ProcessGroup | None) -> Checkpoint:
    """Train as rank 0, which displays progress and saves checkpoints."""
    settings, progress = run.settings, run.progress
    learner_count = group.size if group else settings.workers
    print(
        f"Training {settings.game} with the {settings.recipe} recipe: "
        f"{settings.algorithm.upper()}, the {settings.network} network, "
        f"{learner_count} x {settings.games} games, {settings.device}, {settings.precision}.",
        flush=True,
    )
    if run.is_resumed:
        rate = settings.compute_schedule("learning_rate", progress.steps)
        print(
            f"Resuming at step {progress.steps:,}. The learning rate is {rate:.2g}, and reaches "
            f"{settings.final_learning_rate:.2g} at step {settings.schedule_steps:,}."
        )
        for name, value in run.changed_settings.items():
            print(f"Changed --{name.replace('_', '-')} to {value}.")
    training_arguments = _get_training_arguments(run)
    try:
        with show_training_progress(settings, progress) as refresh_display:

            def report_update(learner: Learner, losses: list[float]) -> None:
                run.report(learner, losses)
                refresh_display()

            if settings.algorithm == "a3c":
                return run.save(train_a3c(*training_arguments, report_update))
            if group:
                return run.save(train_synchronously(*training_arguments, report_update, group))
            with start_local_group(
                settings.workers, partial(train_synchronously, *training_arguments, None)
            ) as local_group:
                return run.save(
                    train_synchronously(*training_arguments, report_update, local_group)
                )
    except UserError as error:
        raise UserError(f"{error}\nThe last good checkpoint is {run.latest_path}.") from error
    except KeyboardInterrupt:
        resume = format_command("train", "--out", run.directory, "--resume")
        print(f"\nTo resume from the last checkpoint: {resume}", file=sys.stderr)
        raise
    finally:
        try:
            run.plot_curve()
        except UserError as error:  # A picture must not cost the model.
            print(error, file=sys.stderr)


def _finish_run(run: Run, model: Checkpoint) -> None:
    settings, progress = run.settings, run.progress
    score = "no episode has ended yet" if progress.score is None else f"{progress.score:.1f}"
    print(
        f"Trained for {progress.steps:,} steps in {progress.seconds:.0f} s. Recent score: {score}."
    )
    is_adjustable = model.architecture.masks_policy
    # model.safetensors comes last, so that a run that is stopped here calibrates on --resume.
    if settings.recipe == "play" and is_adjustable:
        steps = min(CALIBRATION_STEPS, max(progress.steps // 100, 200))  # Fewer for a short run.
        named_model = replace(model, name=str(run.model_path))
        try:
            sweep = Sweep(named_model, CALIBRATION_OPPONENTS, steps, settings.seed)
            run_calibration(sweep, run.model_path, force=True)
        except NoThresholdEffectError as error:
            print(error)
            model.save(run.model_path)
    else:
        model.save(run.model_path)
    if settings.game != "Pong":
        print(
            "Watch it:",
            format_command("explain", "--model", run.model_path, "--out", "episode.mp4"),
        )
        return
    opponents = ["robot", "casual"]
    if progress.confirmation:
        gap, margin = progress.confirmation
        print(
            f"In fresh matches against the robot it scores {gap:.1f} ±{margin:.1f}, "
            f"which confirms {settings.stop_score:g}."
        )
        opponents.remove("robot")
    comparison = Comparison.create(
        model,
        ["none"],
        opponents,
        match_count=_EVALUATION_MATCH_COUNT,
        step_limit=_EVALUATION_STEP_LIMIT,
    )
    for (_, opponent), summary in summarise_records(comparison.run(None)).items():
        matches = summary.format_cells()["matches"]
        print(
            f"Mean score gap against {opponent}: {summary.gap.format_text()}, in {matches} matches."
        )
    adjust_flags = () if is_adjustable else ("--adjust", "none")
    print("Play it:", format_command("--model", run.model_path, *adjust_flags))
