"""A run's directory: its checkpoints, metrics and learning curve."""

import time
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout

from maskpong.adjusters.protocol import WIN
from maskpong.agent.model.checkpoint import Checkpoint, load_checkpoint
from maskpong.agent.model.network import MaskNetwork, SteeringBranch
from maskpong.agent.model.preprocessing import Preprocessing
from maskpong.agent.training import metrics, plan
from maskpong.agent.training.learner import Learner, initialise_weights
from maskpong.agent.training.progress import Progress
from maskpong.agent.training.recipes import Hardware
from maskpong.agent.training.settings import Settings
from maskpong.game.emulator.cartridge import FRAMES_PER_STEP
from maskpong.game.emulator.console import compute_travel_px
from maskpong.game.errors import UserError
from maskpong.game.paths import VERSION

SAVE_INTERVAL_SECONDS = 10
# Far above any valid loss or weight. A saturated network can diverge without producing NaN.
_DIVERGENCE_LIMIT = 1e9
_SAMPLING_TEMPERATURE_PX = 0.6


def create_untrained_model(settings: Settings) -> Checkpoint:
    torch.manual_seed(settings.seed)
    network = MaskNetwork(plan.create_architecture(settings))
    initialise_weights(network)
    preprocessing = Preprocessing.create_blocks(settings.game, settings.motion)
    moves = plan.get_moves(settings)
    if isinstance(policy := network.get_policy_branch(WIN), SteeringBranch):
        displacements = [compute_travel_px(move, FRAMES_PER_STEP) for move in moves]
        policy.initialise_decoder(displacements, _SAMPLING_TEMPERATURE_PX)
    return Checkpoint(
        network.export_weights(), network.architecture, settings.game, preprocessing, moves, {}
    )


def _create_initial_model(settings: Settings, init_model: Checkpoint | None) -> Checkpoint:
    if init_model is None:
        return create_untrained_model(settings)
    if settings.teaching and not init_model.architecture.steering:
        raise UserError(f"{init_model.name} was not trained with --teaching, so that must be 0.")
    # New weights need a new calibration, and a new run has a new optimizer.
    return replace(init_model, calibration={}, dial=None, trainer_state={})


class Run:
    def __init__(
        self,
        directory: Path,
        flags: dict[str, Any],
        hardware: Hardware,
        resume: bool,
        init_model: Checkpoint | None = None,
    ) -> None:
        self.directory = directory
        self.latest_path = directory / "latest.safetensors"
        self.model_path = directory / "model.safetensors"
        self._metrics_path = directory / "metrics.jsonl"
        self.is_resumed = resume and self.latest_path.is_file()
        self.changed_settings: dict[str, object] = {}
        if self.is_resumed:
            self._load_run(flags, hardware)
        elif directory.is_dir() and any(p.name[0] != "." for p in directory.iterdir()):
            advice = "It has no run to resume, so" if resume else "Add --resume, or"
            raise UserError(f"{directory} is not empty. {advice} pick another --out.")
        else:
            model_flags = plan.derive_model_flags(init_model) if init_model else {}
            for name in model_flags.keys() & flags.keys() - {"game"}:
                if flags[name] != model_flags[name]:
                    flag = f"--{name.replace('_', '-')} {model_flags[name]}"
                    raise UserError(f"--init-model needs {flag}; got {flags[name]}.")
            self.settings = plan.create_settings(model_flags | flags, hardware)
            if init_model and self.settings.game != init_model.game:
                raise UserError(f"--init-model plays {init_model.game}, not {self.settings.game}.")
            self.start = _create_initial_model(self.settings, init_model)
            self.progress = Progress(initial_model=init_model.checksum if init_model else None)
        if self.settings.device == "cuda" and not torch.cuda.is_available():
            raise UserError("torch finds no GPU here. Use --device cpu.")
        self._acquire_lock()
        metrics.remove_partial_line(self._metrics_path)
        if not self.is_resumed:
            self._add_origin(self.start).save(self.latest_path)
        self._saved_progress = replace(self.progress)
        self._start_time = time.monotonic() - self.progress.seconds
        self._losses: list[float] = []

    def _load_run(self, flags: dict[str, Any], hardware: Hardware) -> None:
        self.start = load_checkpoint(self.latest_path)
        if "settings" not in self.start.origin:
            raise UserError(f"{self.latest_path} was not made by the train command.")
        stored = self.start.origin["settings"]
        previous = asdict(plan.restore_settings(stored, {}, hardware))
        self.settings = plan.restore_settings(stored, flags, hardware)
        self.progress = Progress(**self.start.origin["progress"])
        self.changed_settings = {k: v for k, v in asdict(self.settings).items() if v != previous[k]}
        if self.changed_settings:
            self.progress.setting_changes += [{"step": self.progress.steps} | self.changed_settings]

    @property
    def is_finished(self) -> bool:
        """Whether there is nothing to train, and the final model has the latest weights."""
        # Format 1 stored no confirmation. It wrote the final model after one succeeded.
        score = self.progress.full_window_score
        is_confirmed_in_format_1 = (
            "confirmation" not in self.start.origin.get("progress", {})
            and score is not None
            and score >= self.settings.stop_score
        )
        return (
            (self.progress.is_done(self.settings) or is_confirmed_in_format_1)
            and self.model_path.is_file()
            and load_checkpoint(self.model_path).checksum == self.start.checksum
        )

    def _acquire_lock(self) -> None:
        try:
            self.directory.mkdir(parents=True, exist_ok=True)
            self._file_lock = FileLock(self.directory / ".lock", timeout=0)
            self._file_lock.acquire()
        except Timeout:
            raise UserError(f"Another run is training in {self.directory} right now.") from None
        except OSError as error:
            raise UserError(f"Cannot write to {self.directory}: {error.strerror}.") from error

    def _add_origin(self, checkpoint: Checkpoint) -> Checkpoint:
        origin = {
            "trainer": self.settings.algorithm.upper(),
            "version": VERSION,
            "settings": asdict(self.settings),
            "progress": asdict(self.progress),
        }
        return replace(checkpoint, origin=origin)

    def report(self, learner: Learner, losses: list[float]) -> None:
        self.progress.seconds, self._losses = time.monotonic() - self._start_time, losses
        if not all(abs(loss) < _DIVERGENCE_LIMIT for loss in losses):
            raise self._create_divergence_error()
        if self.progress.seconds - self._saved_progress.seconds >= SAVE_INTERVAL_SECONDS:
            self.save(learner)

    def _create_divergence_error(self) -> UserError:
        return UserError(
            f"Training diverged or produced NaN by step {self.progress.steps:,}; "
            "add --resume with a lower --learning-rate."
        )

    def save(self, learner: Learner) -> Checkpoint:
        """Write the checkpoints, then a line of metrics. Returns the model alone."""
        progress, score = self.progress, self.progress.full_window_score
        weights, optimizer_state = (
            learner.network.export_weights(),
            learner.export_optimizer_state(),
        )
        if not learner.parameters.abs().max() < _DIVERGENCE_LIMIT:
            raise self._create_divergence_error()
        is_best = score is not None and (
            progress.best_score is None or score >= progress.best_score
        )
        progress.best_score = score if is_best else progress.best_score
        model = self._add_origin(replace(self.start, weights=weights, trainer_state={}))
        if is_best:
            model.save(self.directory / "best.safetensors")
        replace(model, trainer_state=optimizer_state).save(self.latest_path)
        if progress.steps > self._saved_progress.steps:
            self._write_metrics()
        self._saved_progress = replace(progress)
        return model

    def _write_metrics(self) -> None:
        progress, (value_loss, entropy) = self.progress, self._losses
        steps, seconds = (
            progress.steps - self._saved_progress.steps,
            progress.seconds - self._saved_progress.seconds,
        )
        line: dict[str, object] = {
            "steps": progress.steps,
            "seconds": round(progress.seconds, 1),
            "steps_per_second": round(steps / seconds),
            "episodes": progress.episodes,
            "score": progress.score,
            "value_loss": round(value_loss, 5),
            "entropy": round(entropy, 4),
            "learning_rate": self.settings.compute_schedule("learning_rate", progress.steps),
        }
        metrics.append_metrics(self._metrics_path, line)

    def plot_curve(self) -> None:
        if self._metrics_path.exists():
            title = f"{self.settings.game}, {self.settings.recipe} recipe"
            metrics.plot_learning_curve(self._metrics_path, self.directory / "curve.png", title)
