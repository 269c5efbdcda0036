"""Reading the Mask A3C authors' `.dat` files."""

import hashlib
import warnings
import zipfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch

from maskpong.adjusters.protocol import WIN
from maskpong.agent.model.architecture import GRID, Architecture, Masks
from maskpong.agent.model.checkpoint import LARGEST_FILE_MB, Checkpoint, Weights
from maskpong.agent.model.legacy_torch import load_legacy_state
from maskpong.agent.model.network import MaskNetwork
from maskpong.agent.model.preprocessing import Preprocessing
from maskpong.game.emulator.arcade import get_minimal_moves
from maskpong.game.emulator.cartridge import normalise_game_name
from maskpong.game.errors import UserError

_LAYERS = {
    "conv1": "trunk.conv1",
    "conv2": "trunk.conv2",
    "conv3": "trunk.conv3",
    "convlstm1.conv": "gates",
    "a_conv": "policies.{}.features",
    "att_conv_a1": "policies.{}.attention",
    "actor_linear": "policies.{}.output",
    "c_conv": "values.{}.features",
    "att_conv_c1": "values.{}.attention",
    "critic_linear": "values.{}.output",
}
_MASKS: dict[tuple[bool, bool], Masks] = {
    (False, False): "none",
    (True, False): "policy",
    (False, True): "value",
    (True, True): "both",
}


def import_authors_file(path: Path, game: str) -> Checkpoint:
    game, tensors = normalise_game_name(game), _read_tensors(path)
    unknown = [name for name in tensors if name.rpartition(".")[0] not in _LAYERS]
    if unknown or "actor_linear.bias" not in tensors:
        cause = f"it has a tensor called {unknown[0]!r}" if unknown else "it has no actor_linear"
        raise UserError(f"{path} is not a Mask A3C model with a ConvLSTM: {cause}.")
    moves, action_count = get_minimal_moves(game), tensors["actor_linear.bias"].size
    if action_count != len(moves):
        raise UserError(f"{path} has {action_count} actions, but {game} has {len(moves)}.")
    masks = _MASKS["att_conv_a1.weight" in tensors, "att_conv_c1.weight" in tensors]
    checkpoint = Checkpoint(
        weights=translate_weights(tensors, WIN),
        architecture=Architecture(action_count, masks=masks),
        game=game,
        preprocessing=Preprocessing.create_authors(game),
        moves=moves,
        origin={"imported": path.name, "sha256": hashlib.sha256(path.read_bytes()).hexdigest()},
        name=str(path),
    )
    MaskNetwork.from_checkpoint(checkpoint)  # Rejects missing tensors and wrong shapes.
    return checkpoint


def _read_tensors(path: Path) -> Weights:
    if not path.is_file():
        raise UserError(f"There is no file {path}.")
    if path.stat().st_size > LARGEST_FILE_MB * 2**20:
        raise UserError(f"{path} is over {LARGEST_FILE_MB} MB, too large for a Mask A3C model.")
    try:
        with warnings.catch_warnings(action="ignore"):
            # Neither reader runs code from the file.
            if zipfile.is_zipfile(path):
                state = torch.load(path, map_location="cpu", weights_only=True)
            else:
                state = load_legacy_state(path.read_bytes())
    except Exception as error:  # A malformed file can raise any exception type.
        raise UserError(f"{path} is cut short, or not a PyTorch file of plain weights.") from error
    if not isinstance(state, Mapping) or not all(map(torch.is_tensor, state.values())):
        raise UserError(f"{path} is a PyTorch file, but not a state dict.")
    # With a stride of 0, a tensor can be far larger than its storage.
    if (size_mb := sum(tensor.nbytes for tensor in state.values()) // 2**20) > LARGEST_FILE_MB:
        raise UserError(f"{path} has tensors of {size_mb} MB; the limit is {LARGEST_FILE_MB} MB.")
    tensors = {str(name): tensor.detach().float().numpy() for name, tensor in state.items()}
    if not all(np.isfinite(tensor).all() for tensor in tensors.values()):
        raise UserError(f"{path} has weights that are NaN or infinite.")
    return tensors


def translate_weights(tensors: Weights, branches: str) -> Weights:
    """Convert the authors' tensor names and layouts to those of `MaskNetwork`."""
    weights = {}
    for name, tensor in tensors.items():
        layer, _, parameter_name = name.rpartition(".")
        if tensor.shape[2:] == (1, 1):
            tensor = tensor[:, :, 0, 0]
        elif tensor.ndim == 2 and tensor.shape[1] % GRID**2 == 0:
            # They flatten as channel, row, column; we flatten as row, column, channel.
            by_channel = tensor.reshape(len(tensor), -1, GRID**2)
            tensor = by_channel.transpose(0, 2, 1).reshape(tensor.shape)
        weights[f"{_LAYERS[layer].format(branches)}.{parameter_name}"] = np.ascontiguousarray(
            tensor
        )
    return weights
