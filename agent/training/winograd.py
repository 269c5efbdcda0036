"""The ConvLSTM's 3x3 convolution by Winograd's algorithm, F(5x5, 3x3) (Lavin and Gray, 2016).

The grid is four 5x5 tiles. Each takes 49 multiplications for a pair of channels, in place of 225.
torch's CPU backend has no such kernel. The relative error is about 1e-5, so this is for fp32 only.
"""

from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from maskpong.agent.model.architecture import GRID
from maskpong.agent.model.network import Convolution

MIN_BATCH_SIZE = 4  # For fewer games, reading the larger kernel costs more than it saves.
_TILE, _KERNEL = 5, 3
_POINTS = (0, 1, -1, 2, -0.5, 0.5)  # With infinity, the points of polynomial interpolation.
_POINT_COUNT, _TILE_COUNT = len(_POINTS) + 1, GRID // _TILE


def _create_transforms() -> tuple[Tensor, Tensor, Tensor]:
    """Return the kernel's transform, and those of one axis of the input and the output."""

    def create_vandermonde(size: int) -> np.ndarray:
        return np.vstack([np.vander(_POINTS, size, increasing=True), np.eye(size)[-1]])

    inputs = np.zeros((_POINT_COUNT, _TILE_COUNT, GRID + 2))
    outputs = np.zeros((GRID, _POINT_COUNT, _TILE_COUNT))
    for tile, start in enumerate(range(0, GRID, _TILE)):
        inputs[:, tile, start : start + _POINT_COUNT] = np.linalg.inv(
            create_vandermonde(_POINT_COUNT)
        ).T
        outputs[start : start + _TILE, :, tile] = create_vandermonde(_TILE).T
    kernel = create_vandermonde(_KERNEL)
    return (
        torch.tensor(np.kron(kernel, kernel)).float(),
        torch.tensor(inputs[..., 1:-1]).flatten(0, 1).float(),  # The padding is zero.
        torch.tensor(outputs).flatten(1).float(),
    )


_KERNEL_TRANSFORM, _INPUT_TRANSFORM, _OUTPUT_TRANSFORM = _create_transforms()


def create_convolution(layer: nn.Conv2d) -> Convolution:
    """Return `layer`'s function on [batch, channels, GRID, GRID], for its current weights."""
    assert layer.bias is not None
    by_position = layer.weight.permute(2, 3, 1, 0).flatten(0, 1)
    kernel = (_KERNEL_TRANSFORM @ by_position.flatten(1)).view(-1, *by_position.shape[1:])
    return partial(_convolve, kernel, layer.bias)


def _transform_axes(matrix: Tensor, x: Tensor) -> Tensor:
    """Multiply axes 1 and 2 of [batch, side, side, channels] by `matrix`."""
    batch_size, side, _, channel_count = x.shape
    x = torch.bmm(matrix.expand(batch_size, -1, -1), x.flatten(2)).view(-1, side, channel_count)
    x = torch.bmm(matrix.expand(len(x), -1, -1), x)
    return x.view(batch_size, len(matrix), len(matrix), channel_count)


def _convolve(kernel: Tensor, bias: Tensor, x: Tensor) -> Tensor:
    batch_size, points, tiles = len(x), _POINT_COUNT, _TILE_COUNT
    x = _transform_axes(_INPUT_TRANSFORM, x.permute(0, 2, 3, 1))
    x = x.view(batch_size, points, tiles, points, tiles, -1).permute(1, 3, 0, 2, 4, 5)
    x = torch.bmm(x.reshape(len(kernel), batch_size * tiles**2, -1), kernel)
    x = x.view(points, points, batch_size, tiles, tiles, -1).permute(2, 0, 3, 1, 4, 5)
    x = _transform_axes(
        _OUTPUT_TRANSFORM, x.reshape(batch_size, points * tiles, points * tiles, -1)
    )
    return (x + bias).permute(0, 3, 1, 2)
