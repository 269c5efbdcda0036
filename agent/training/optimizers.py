"""Adam and SOAP. All their state is named tensors, to be stored, or shared between processes."""

from typing import Protocol

import torch
from torch import Tensor
from torch.optim.adam import adam

from maskpong.agent.model.architecture import GRID
from maskpong.agent.model.network import MaskNetwork


class Optimizer(Protocol):
    state: dict[str, Tensor]

    def step(self, learning_rate: float) -> None: ...


class Adam:
    """On one flat tensor."""

    def __init__(
        self, parameters: Tensor, gradient: Tensor, epsilon: float, *, amsgrad: bool
    ) -> None:
        self._parameters, self._gradient = parameters, gradient
        self._epsilon, self._amsgrad = epsilon, amsgrad
        moments = ("exp_avg", "exp_avg_sq", *["max_exp_avg_sq"] * amsgrad)
        self.state = {moment: torch.zeros_like(parameters) for moment in moments}
        self.state["step"] = parameters.new_zeros(())

    def step(self, learning_rate: float) -> None:
        # The functional form, as `torch.optim.Adam` imports the compiler, which takes seconds.
        adam(
            [self._parameters],
            [self._gradient],
            [self.state["exp_avg"]],
            [self.state["exp_avg_sq"]],
            [self.state["max_exp_avg_sq"]] if self._amsgrad else [],
            [self.state["step"]],
            fused=True,
            amsgrad=self._amsgrad,
            beta1=0.9,
            beta2=0.999,
            lr=learning_rate,
            weight_decay=0,
            eps=self._epsilon,
            maximize=False,
        )


class Soap:
    """Adam in the eigenbasis of each layer's gradient covariance (Vyas et al., arXiv:2409.11321).

    Most cells of a screen are background, so a layer's inputs are highly correlated. Their common
    component dominates Adam's update; in this basis, the few cells with a ball contribute too.
    """

    _MOMENTUM, _SECOND_MOMENT_DECAY = 0.8, 0.99
    _BASIS_UPDATE_INTERVAL = 20
    _OUTPUT_RATE_MULTIPLIER = 7.0  # Output layers start near zero, and need the largest change.

    def __init__(self, network: MaskNetwork, smoothing: float) -> None:
        """With `smoothing`, it optimizes u in place of an output layer's weight, K u."""
        self._kernel = (
            _create_smoothing_kernel(smoothing).to(network.gates.weight.device)
            if smoothing
            else None
        )
        self.state = {"step": torch.zeros(())}
        self._layers = {}
        for name, parameter in network.named_parameters():
            assert parameter.grad is not None
            weight, gradient = (_factorise_axes(name, t) for t in (parameter.data, parameter.grad))
            self._layers[name] = weight, gradient
            self.state |= {f"{name}/{m}": torch.zeros_like(weight) for m in ("mean", "square")}
            for axis, size in enumerate(weight.shape):
                self.state[f"{name}/covariance{axis}"] = weight.new_zeros(size, size)
                self.state[f"{name}/basis{axis}"] = torch.eye(size, device=weight.device)

    def step(self, learning_rate: float) -> None:
        step = int(self.state["step"].add_(1))
        # Early bases are estimated from few gradients: update them every step, with a warm-up.
        should_update_basis = (
            step <= self._BASIS_UPDATE_INTERVAL // 2 or step % self._BASIS_UPDATE_INTERVAL == 0
        )
        rate = (
            learning_rate * min(step / self._BASIS_UPDATE_INTERVAL, 1) / (1 - self._MOMENTUM**step)
        )
        for name, (weight, gradient) in self._layers.items():
            first_moment, second_moment = self.state[f"{name}/mean"], self.state[f"{name}/square"]
            kernel = self._kernel if name.endswith("output.weight") else None
            if kernel is not None:
                gradient = kernel @ gradient
            covariances, bases = (
                [self.state[f"{name}/{kind}{axis}"] for axis in range(weight.dim())]
                for kind in ("covariance", "basis")
            )
            for axis, covariance in enumerate(covariances):
                rows = gradient.movedim(axis, 0).reshape(len(covariance), -1)
                covariance.addmm_(
                    rows,
                    rows.T,
                    beta=self._SECOND_MOMENT_DECAY,
                    alpha=1 - self._SECOND_MOMENT_DECAY,
                )
            if should_update_basis:
                _update_eigenbasis(bases, covariances, second_moment)
            first_moment.lerp_(gradient, 1 - self._MOMENTUM)
            second_moment.lerp_(
                _rotate_axes(gradient, bases).square(), 1 - self._SECOND_MOMENT_DECAY
            )
            denominator = (second_moment / (1 - self._SECOND_MOMENT_DECAY**step)).sqrt_() + 1e-8
            update = _rotate_axes(
                _rotate_axes(first_moment, bases) / denominator, [basis.T for basis in bases]
            )
            if kernel is not None:
                update = kernel @ update
            weight.sub_(
                update, alpha=rate * (self._OUTPUT_RATE_MULTIPLIER if ".output." in name else 1)
            )


def _create_smoothing_kernel(smoothing: float) -> Tensor:
    """Return a symmetric low-pass filter on the grid's cells, [GRID * GRID, GRID * GRID].

    Along each axis, the gain of cosine frequency f is 1 / f, and at least 1 - `smoothing`.
    """
    frequencies = torch.arange(GRID)[:, None]
    cosines = torch.cos(torch.pi * frequencies * (torch.arange(GRID) + 0.5) / GRID)
    cosines /= cosines.norm(dim=1, keepdim=True)
    gains = (1 / frequencies.clamp(min=1)).clamp(min=1 - smoothing)
    # This factor makes up for the lower gains in the size of a step.
    kernel = (1 + 0.8 * smoothing) * cosines.T @ (gains * cosines)
    return torch.kron(kernel, kernel)


def _factorise_axes(name: str, tensor: Tensor) -> Tensor:
    """Return a view whose axes are each short enough for an eigenbasis."""
    if tensor.dim() == 4:  # A convolution, stored channels last.
        return tensor.permute(0, 2, 3, 1).view(len(tensor), -1)
    return tensor.view(len(tensor), GRID * GRID, -1) if name.endswith("output.weight") else tensor


def _rotate_axes(tensor: Tensor, bases: list[Tensor]) -> Tensor:
    """Multiply each axis by its matrix."""
    for basis in bases:
        tensor = torch.tensordot(tensor, basis, ([0], [0]))
    return tensor


def _update_eigenbasis(
    bases: list[Tensor], covariances: list[Tensor], second_moment: Tensor
) -> None:
    overlaps = []
    for basis, covariance in zip(bases, covariances, strict=True):
        # eigh can fail to converge on tiny or singular matrices. The run itself reports a NaN.
        scaled = (covariance / covariance.trace()).nan_to_num_(0, 0, 0)
        scaled.diagonal().add_(1e-7)
        new_basis = torch.linalg.eigh(scaled.double())[1].float()
        overlaps.append((basis.T @ new_basis).square())
        basis.copy_(new_basis)
    second_moment.copy_(_rotate_axes(second_moment, overlaps))
