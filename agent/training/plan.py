"""Creates a run's settings from flags, and its architecture and environments from settings."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from maskpong.agent.envs.training import (
    PONG_MOVES,
    STEERING_MOVES,
    VARIED,
    ArcadeEnv,
    GameEnv,
    PongEnv,
)
from maskpong.agent.model.architecture import Architecture
from maskpong.agent.model.checkpoint import Checkpoint
from maskpong.agent.training import coach
from maskpong.agent.training.recipes import Hardware, get_learner_layout, get_recipe_defaults
from maskpong.agent.training.settings import Settings
from maskpong.game.emulator.arcade import get_minimal_moves
from maskpong.game.emulator.cartridge import Move, normalise_game_name
from maskpong.game.errors import UserError
from maskpong.game.match.loop import Match
from maskpong.game.players.registry import make_opponent

_MAX_ROLLOUT_OBSERVATIONS = 2**17  # 3 GB of observations.
_HARDWARE_SETTINGS = ("device", "precision", "workers", "emulators", "games")
# The other settings define the run.
_OVERRIDABLE_ON_RESUME = {
    *_HARDWARE_SETTINGS,
    *("steps", "stop_score", "schedule_steps", "learning_rate", "final_learning_rate"),
}
_PONG_ONLY = (
    *("opponents", "moves", "horizon", "teaching", "step_cost_ramp", "restart_probability"),
    *("move_cost", "step_cost", "coaching", "final_coaching", "fire", "loss_restart_probability"),
)
_PPO_ONLY = ("segments", "minibatches", "epochs", "clip", "advantages")


def create_settings(flags: dict[str, Any], hardware: Hardware) -> Settings:
    recipe, game = flags.get("recipe", "play"), normalise_game_name(flags.get("game", "Pong"))
    if game != "Pong" and recipe == "play":
        raise UserError(f"The play recipe is for Pong. Train {game} with --recipe quick or paper.")
    defaults = Settings(**get_recipe_defaults(recipe, game, hardware))
    algorithm = flags.get("algorithm", defaults.algorithm)
    for names, applies, scope in (
        (_PONG_ONLY, game == "Pong", "Pong"),
        (_PPO_ONLY, algorithm == "ppo", "--algorithm ppo"),
        (("smoothing",), flags.get("optimizer", defaults.optimizer) == "soap", "--optimizer soap"),
        (("emulators",), algorithm != "a3c", "--algorithm a2c and ppo"),
    ):
        if not applies and (name := next((name for name in names if name in flags), None)):
            raise UserError(f"--{name.replace('_', '-')} is only for {scope}.")
    implied = _scale_schedules(defaults, flags)
    if flags.get("network", defaults.network) != defaults.network:
        implied["width"] = 64 if flags["network"] == "paper" else Settings.width
    if algorithm == "a3c" and defaults.emulators:  # Its workers run their own emulators.
        implied |= get_learner_layout(hardware)
    changes: dict[str, Any] = implied | flags | {"game": game}
    settings = replace(defaults, **changes)
    if "minibatches" not in flags:  # Each minibatch needs at least one game.
        settings = replace(settings, minibatches=min(settings.minibatches, settings.games))
    if "segments" not in flags and (algorithm != "ppo" or settings.rollout % settings.segments):
        settings = replace(settings, segments=1)
    return _validate_settings(settings)


def _migrate_settings(stored: dict[str, Any]) -> dict[str, Any]:
    """In format 1 the recipe implied the algorithm, and some games trained `rally` branches."""
    algorithm = "a3c" if stored["recipe"] == "paper" else "ppo"
    migrated = {"algorithm": algorithm} | stored
    migrated.pop("rally_share", None)
    return migrated


def restore_settings(stored: dict[str, Any], flags: dict[str, Any], hardware: Hardware) -> Settings:
    """Return a run's stored settings, changed by `flags`."""
    settings = Settings(**_migrate_settings(stored))
    # JSON has no tuple, and no infinity.
    stop_score = math.inf if stored["stop_score"] is None else settings.stop_score
    settings = replace(settings, opponents=tuple(settings.opponents), stop_score=stop_score)
    flags = flags | ({"game": normalise_game_name(flags["game"])} if "game" in flags else {})
    for name, value in flags.items():
        if name not in _OVERRIDABLE_ON_RESUME and value != getattr(settings, name):
            flag = f"--{name.replace('_', '-')} {getattr(settings, name)}"
            raise UserError(f"This run has {flag}; --resume cannot change it.")
    implied = _scale_schedules(settings, flags)
    if flags.get("device", settings.device) != settings.device:
        names = ("recipe", "game", "algorithm")
        defaults = create_settings({name: getattr(settings, name) for name in names}, hardware)
        implied |= {name: getattr(defaults, name) for name in _HARDWARE_SETTINGS}
    return _validate_settings(replace(settings, **implied | flags))


def _scale_schedules(settings: Settings, flags: dict[str, Any]) -> dict[str, Any]:
    """Return the changes that keep each schedule's shape under `flags`."""
    changes: dict[str, Any] = {}
    if "steps" in flags and settings.schedule_steps == settings.steps:
        changes["schedule_steps"] = flags["steps"]
    for name in ("learning_rate", "entropy", "coaching"):
        if name in flags and (initial := getattr(settings, name)) not in (0, flags[name]):
            changes[f"final_{name}"] = flags[name] * getattr(settings, f"final_{name}") / initial
    return changes


def derive_model_flags(model: Checkpoint) -> dict[str, Any]:
    """Return the settings that a run needs in order to start from `model`'s weights."""
    shape = model.architecture
    flags: dict[str, Any] = {"game": model.game, "network": shape.trunk, "mask": shape.masks}
    flags |= {"width": shape.width, "branch_width": shape.branch_width}
    flags["motion"] = model.preprocessing.motion
    if model.game == "Pong":
        flags["fire"] = all("FIRE" in move.action for move in model.moves)
        if not shape.steering:
            flags["teaching"] = 0.0
    return flags


def _validate_settings(settings: Settings) -> Settings:
    for opponent in settings.opponents:
        if opponent != VARIED:
            make_opponent(opponent, settings.seed)
    if settings.algorithm == "ppo" and settings.games < settings.minibatches:
        raise UserError(f"--games={settings.games} is below --minibatches={settings.minibatches}.")
    if settings.rollout % settings.segments:
        raise UserError(f"--segments={settings.segments} must divide --rollout={settings.rollout}.")
    if settings.games * settings.rollout > _MAX_ROLLOUT_OBSERVATIONS:
        raise UserError(f"--games times --rollout can be {_MAX_ROLLOUT_OBSERVATIONS:,} at most.")
    if settings.final_coaching and not settings.coaching:
        raise UserError("--final-coaching needs --coaching above 0.")
    if settings.teaching and settings.coaching:
        raise UserError("--coaching needs --teaching 0: the two would teach different moves.")
    if settings.teaching and settings.mask not in ("policy", "both"):
        raise UserError(f"--mask={settings.mask} has no policy mask to teach. Add --teaching 0.")
    return settings


def get_moves(settings: Settings) -> tuple[Move, ...]:
    if settings.game != "Pong":
        return get_minimal_moves(settings.game)
    is_steering = settings.moves == len(STEERING_MOVES)
    moves = STEERING_MOVES if is_steering else PONG_MOVES[: settings.moves]
    return tuple(move.add_fire() for move in moves) if settings.fire else moves


def create_architecture(settings: Settings) -> Architecture:
    return Architecture(
        actions=len(get_moves(settings)),
        trunk=settings.network,
        masks=settings.mask,
        width=settings.width,
        branch_width=settings.branch_width,
        steering=settings.teaching > 0,
    )


def create_env(model: Checkpoint, settings: Settings) -> GameEnv:
    """The inputs and moves are `model`'s, as a resumed or initial one may not have the default."""
    preprocessing, moves = model.preprocessing, model.moves
    if settings.game != "Pong":
        return ArcadeEnv(settings.game, preprocessing, moves)
    compute_labels: Callable[[Match], Sequence[float]] | None = None
    if settings.teaching:
        # It imports torch, which would delay every emulator process of the other recipes.
        from maskpong.agent.training.teacher import read_court_state

        compute_labels = read_court_state
    elif settings.coaching:
        compute_labels = partial(coach.compute_errors_px, moves=moves)
    return PongEnv(
        preprocessing,
        moves,
        settings.opponents,
        move_cost=settings.move_cost,
        restart_probability=settings.restart_probability,
        loss_restart_probability=settings.loss_restart_probability,
        hold_outcome=settings.horizon == "serve",
        compute_labels=compute_labels,
    )
