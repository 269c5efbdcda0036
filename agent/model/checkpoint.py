"""The model format: safetensors weights, with the metadata needed to run them."""

import hashlib
import json
import stat
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from maskpong.adjusters.dial import Dial
from maskpong.adjusters.protocol import WIN
from maskpong.agent.model.architecture import Architecture
from maskpong.agent.model.preprocessing import Preprocessing
from maskpong.agent.model.strength import Curve
from maskpong.game.atomic_write import write_atomically
from maskpong.game.emulator.cartridge import Move
from maskpong.game.errors import UserError
from maskpong.game.outputs import check_output
from maskpong.game.paths import SHIPPED_MODELS

FORMAT = 2
LARGEST_FILE_MB = 500
_TRAINER_PREFIX = "trainer/"

type Weights = dict[str, NDArray[np.float32]]


@dataclass(frozen=True)
class Checkpoint:
    weights: Weights
    architecture: Architecture
    game: str
    preprocessing: Preprocessing
    moves: tuple[Move, ...]
    origin: dict[str, Any]
    """Provenance: the recipe, settings and counters, or the imported file."""
    calibration: dict[str, Curve] = field(default_factory=dict)
    dial: Dial | None = None
    """Measured with `calibration`. Format 1 has none."""
    trainer_state: Weights = field(default_factory=dict)
    """The optimizer's tensors, in a checkpoint that training can resume from."""
    name: str = "The model"
    """For messages."""

    @cached_property
    def checksum(self) -> str:
        """SHA-256 of the weights alone, so calibrating doesn't change it."""
        return _compute_digest(self.weights)

    @property
    def calibration_id(self) -> str:
        curves = json.dumps(self._create_description()["calibration"], sort_keys=True)
        curves += json.dumps(asdict(self.dial)) if self.dial else ""
        return "c" + hashlib.sha256(curves.encode()).hexdigest()[:8] if self.calibration else ""

    @property
    def threshold_range(self) -> tuple[float, float] | None:
        """The thresholds between which the calibrated strength changes."""
        if self.dial:
            return self.dial.thresholds[-1], self.dial.thresholds[0]
        return self.calibration[WIN].find_range() if WIN in self.calibration else None

    def require_pong(self) -> None:
        if self.game != "Pong":
            raise UserError(f"{self.name} plays {self.game}, and this needs a Pong model.")

    def require_policy_mask(self, purpose: str) -> None:
        if not self.architecture.masks_policy:
            raise UserError(f"{self.name} has no policy mask, which {purpose} needs.")

    def rescale_policy_mask(self, scale: float, shift: float) -> Checkpoint:
        """Return an uncalibrated model whose policy mask's logits are `scale` * these + `shift`."""
        self.require_policy_mask("rescaling")
        weights = dict(self.weights)
        for branches in self.architecture.branches:
            layer = f"policies.{branches}.attention"
            weights[f"{layer}.weight"] = scale * weights[f"{layer}.weight"]
            weights[f"{layer}.bias"] = scale * weights[f"{layer}.bias"] + shift
        rescalings = [*self.origin.get("mask_rescalings", []), {"scale": scale, "shift": shift}]
        origin = self.origin | {"mask_rescalings": rescalings}
        return replace(
            self, weights=weights, origin=origin, calibration={}, dial=None, trainer_state={}
        )

    def _create_description(self) -> dict[str, Any]:
        return {
            "architecture": asdict(self.architecture),
            "game": self.game,
            "preprocessing": asdict(self.preprocessing),
            "moves": self.moves,
            "origin": self.origin,
            "calibration": {name: asdict(curve) for name, curve in self.calibration.items()},
            "dial": self.dial and asdict(self.dial),
            "weights_sha256": self.checksum,
        }

    def check_save_path(self, path: Path, *, force: bool, recalibrating: bool = False) -> None:
        """Raise UserError if saving at `path` would lose anything that `force` doesn't give up."""
        for name, shipped_path in SHIPPED_MODELS.items():
            if path.is_file() and shipped_path.is_file() and path.samefile(shipped_path):
                raise UserError(f"{name} ships with maskpong. Give --out a path for a copy.")

        def is_replaceable(path: Path) -> bool:
            try:
                existing = load_checkpoint(path)
            except UserError:
                return False
            if (existing.checksum, existing.game) != (self.checksum, self.game):
                content = "another model"
            elif existing.trainer_state and not self.trainer_state:
                content = "this model with its optimizer state"
            elif existing.calibration and not recalibrating:
                content = "this model with a calibration"
            else:
                return True
            raise UserError(f"{path} holds {content}. Pass --force to replace it.")

        check_output(path, force=force, is_replaceable=is_replaceable)

    def save(self, path: Path) -> None:
        tensors = self.weights | {_TRAINER_PREFIX + k: v for k, v in self.trainer_state.items()}
        # safetensors writes an array's raw buffer, ignoring its strides.
        tensors = {name: np.asarray(tensor, order="C") for name, tensor in tensors.items()}
        description = json.dumps(self._create_description())
        # JSON has no Infinity or NaN, which Python's encoder writes. They become null.
        description = json.dumps(json.loads(description, parse_constant=lambda _: None))
        metadata = {
            "maskpong_format": str(FORMAT),
            "description": description,
            "sha256": _compute_digest(tensors, description),
        }
        with write_atomically(path) as temporary_path:
            temporary_path.write_bytes(save(tensors, metadata))


def load_checkpoint(path: Path) -> Checkpoint:
    tensors, description = _read_verified_file(path)
    for name, tensor in tensors.items():
        if not np.isfinite(tensor).all():
            raise UserError(f"{path} is unusable: its tensor {name} holds NaN or infinity.")
    try:
        return _create_checkpoint(tensors, json.loads(description), str(path))
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise UserError(f"{path} has an invalid description ({error!r}).") from error


def _create_checkpoint(tensors: Weights, description: dict[str, Any], name: str) -> Checkpoint:
    architecture, dial = description["architecture"], description.get("dial")
    return Checkpoint(
        weights={k: v for k, v in tensors.items() if not k.startswith(_TRAINER_PREFIX)},
        architecture=Architecture(**architecture | {"branches": tuple(architecture["branches"])}),
        game=description["game"],
        preprocessing=Preprocessing(**description["preprocessing"]),
        moves=tuple(Move(*move) for move in description["moves"]),
        origin=description["origin"],
        calibration={name: Curve(**curve) for name, curve in description["calibration"].items()},
        dial=dial and Dial(tuple(dial["ratings"]), tuple(dial["thresholds"])),
        trainer_state={
            k.removeprefix(_TRAINER_PREFIX): v
            for k, v in tensors.items()
            if k.startswith(_TRAINER_PREFIX)
        },
        name=name,
    )


def find_shipped_checkpoint(checksum: str) -> Checkpoint:
    """Return the shipped model that a stored match or study names."""
    for path in SHIPPED_MODELS.values():
        if (checkpoint := load_checkpoint(path)).checksum == checksum:
            return checkpoint
    raise UserError(
        f"This was played with model {checksum[:8]}, which is not a shipped one. "
        "Give its file with --model."
    )


def _read_verified_file(path: Path) -> tuple[Weights, str]:
    try:  # safetensors reports every failure to open as a missing file.
        if not stat.S_ISREG((status := path.stat()).st_mode):
            raise FileNotFoundError
        path.open("rb").close()
    except FileNotFoundError:
        raise UserError(f"There is no model file {path}.") from None
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    if status.st_size > LARGEST_FILE_MB * 2**20:
        raise UserError(f"{path} is over {LARGEST_FILE_MB} MB, too large for a maskpong model.")
    try:
        with safe_open(path, framework="numpy") as file:
            metadata = file.metadata() or {}
            version = metadata.get("maskpong_format")
            if version is None:
                raise UserError(f"{path} is not a maskpong model: it doesn't name its network.")
            if version not in ("1", str(FORMAT)):
                raise UserError(f"{path} has format {version}; this maskpong reads 1 to {FORMAT}.")
            tensors = {}
            for name in file.keys():  # noqa: SIM118
                dtype = file.get_slice(name).get_dtype()
                if dtype != "F32" and not name.startswith(_TRAINER_PREFIX):
                    raise UserError(f"{path} stores {name} as {dtype}; maskpong reads only F32.")
                tensors[name] = file.get_tensor(name)
    except (SafetensorError, OSError, TypeError) as error:
        hint = " Convert it with the import command." if path.suffix == ".dat" else ""
        raise UserError(f"{path} is truncated or not a maskpong model ({error}).{hint}") from error
    # safetensors has no integrity check.
    if _compute_digest(tensors, metadata.get("description", "")) != metadata.get("sha256"):
        raise UserError(f"{path} is damaged: its contents don't match its checksum.")
    return tensors, metadata.get("description", "")


def _compute_digest(tensors: Weights, description: str = "") -> str:
    digest = hashlib.sha256(description.encode())
    for name in sorted(tensors):
        digest.update(f"{name} {tensors[name].dtype} {tensors[name].shape}".encode())
        digest.update(tensors[name].tobytes())
    return digest.hexdigest()
