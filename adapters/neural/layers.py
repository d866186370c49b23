"""Layers that several networks share."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .recurrent import BiLSTM

HEADS = 4


class OwnDropout(nn.Module):
    """Dropout from a random stream that is part of the network, so that a stack's members never share one.

    Masks are read from a table drawn at the start, each from a new place and with a new stride.
    """

    _TABLE = 8191  # a prime, so that every stride visits every entry
    _MODULUS, _MULTIPLIER = 2**31 - 1, 48271  # Park and Miller's generator

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.table = nn.Buffer((torch.randperm(self._TABLE) >= rate * self._TABLE) / (1 - rate), persistent=False)
        self.state = nn.Buffer(torch.randint(1, self._MODULUS, ()), persistent=False)

    def forward(self, inputs: Tensor) -> Tensor:
        if not self.training:
            return inputs
        self.state.copy_(self.state * self._MULTIPLIER % self._MODULUS)
        stride = 1 + self.state // self._TABLE % (self._TABLE - 1)
        places = torch.arange(min(inputs.numel(), self._TABLE), device=inputs.device) * stride + self.state
        mask = self.table[places % self._TABLE].repeat(-(-inputs.numel() // self._TABLE))
        return inputs * mask[: inputs.numel()].view(inputs.shape)


class Attention(nn.Module):
    """Self-attention with a residual and a layer norm, and no feed-forward part."""

    def __init__(self, width: int, head_size: int, dropout: float = 0.2) -> None:
        super().__init__()
        self.project = nn.Linear(width, 3 * HEADS * head_size)
        self.merge = nn.Linear(HEADS * head_size, width)
        self.dropout = OwnDropout(dropout)
        self.norm = nn.LayerNorm(width)

    def forward(self, tokens: Tensor) -> Tensor:
        queries, keys, values = self.project(tokens).unflatten(2, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        mixed = functional.scaled_dot_product_attention(queries, keys, values).transpose(1, 2).flatten(2)
        output: Tensor = self.norm(tokens + self.dropout(self.merge(mixed)))
        return output


class SoftmaxPooling(nn.Module):
    """A mean of tokens, with learned weights."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.score = nn.Linear(width, 1)

    def forward(self, tokens: Tensor) -> Tensor:
        return (torch.softmax(self.score(tokens), dim=1) * tokens).sum(dim=1)


class Convolution(nn.Module):
    """Kernel 3 along the steps, unpadded, then ReLU."""

    def __init__(self, channels: int, width: int) -> None:
        super().__init__()
        self.filters = nn.Linear(3 * channels, width)  # on three shifted views: quicker than Conv1d, and stacks

    def forward(self, steps: Tensor) -> Tensor:
        return functional.relu(self.filters(torch.cat([steps[:, :-2], steps[:, 1:-1], steps[:, 2:]], dim=2)))


class ConvBiLSTM(nn.Module):
    """The time branch: a convolution of kernel 3, two BiLSTMs and a dense layer of half the width."""

    def __init__(self, channels: int, width: int) -> None:
        super().__init__()
        self.convolution = Convolution(channels, width)
        self.first, self.second = BiLSTM(width, width // 2), BiLSTM(width, width)
        self.dense = nn.Linear(2 * width, width // 2)

    def forward(self, bars: Tensor) -> Tensor:
        return functional.relu(self.dense(self.second.final_states(self.first(self.convolution(bars)))))


class Gate(nn.Module):
    """Softmax gates over two branches. Each has one tanh score for both, or with `learned` off weighs them alike."""

    def __init__(self, width: int, gates: int, learned: bool) -> None:
        super().__init__()
        self.gates = gates
        self.score = nn.Linear(width, gates) if learned else None

    def forward(self, first: Tensor, second: Tensor) -> Tensor:
        """Batch × gates × width."""
        return first[:, None] + self.weight(first, second)[..., None] * (second - first)[:, None]

    def weight(self, first: Tensor, second: Tensor) -> Tensor:
        """The second branch's share: batch × gates."""
        if self.score is None:
            return first.new_full((len(first), self.gates), 0.5)
        return torch.sigmoid(self.score(second).tanh() - self.score(first).tanh())
