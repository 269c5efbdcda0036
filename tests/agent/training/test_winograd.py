"""The fast form of the ConvLSTM's convolution."""

import torch
from torch import nn

from maskpong.agent.training.winograd import create_convolution


def test_the_outputs_and_the_gradients_equal_those_of_the_layer():
    torch.manual_seed(0)
    layer = nn.Conv2d(6, 12, 3, padding=1).to(memory_format=torch.channels_last)
    x, output_gradient = torch.randn(5, 6, 10, 10, requires_grad=True), torch.randn(5, 12, 10, 10)
    actual, expected = (
        (output, *torch.autograd.grad(output, [x, *layer.parameters()], output_gradient))
        for output in (create_convolution(layer)(x), layer(x))
    )
    torch.testing.assert_close(actual, expected, rtol=1e-4, atol=5e-4)
