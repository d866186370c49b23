"""Recurrent layers that also run in a stack, where torch's fused ones cannot."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .stack import STACKED


class LSTM(nn.Module):
    """Batch × steps × inputs to batch × steps × states."""

    _DIRECTIONS: tuple[str, ...] = ("l0",)  # as the names of torch's weights end

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(inputs, width, batch_first=True, bidirectional=len(self._DIRECTIONS) == 2)

    def forward(self, sequence: Tensor) -> Tensor:
        states: Tensor = self._unrolled(sequence) if STACKED.get() else self.lstm(sequence)[0]
        return states

    def _unrolled(self, sequence: Tensor) -> Tensor:
        return self._states(sequence[None])[0]

    def _states(self, sequences: Tensor) -> Tensor:
        """A sequence for each direction. They advance together, and the inputs' share of every step is one product."""

        def each(name: str) -> Tensor:
            return torch.stack([getattr(self.lstm, f"{name}_{direction}") for direction in self._DIRECTIONS])

        driven = torch.einsum("dbti,dgi->tdbg", sequences, each("weight_ih"))
        recurrent, width = each("weight_hh").transpose(1, 2), self.lstm.hidden_size
        states: list[Tensor] = []
        cell: Tensor | float = 0.0
        for drive in (driven + (each("bias_ih") + each("bias_hh"))[:, None]).unbind():
            gates = drive + states[-1] @ recurrent if states else drive
            enter, forget, _, leave = gates.sigmoid().chunk(4, dim=2)
            cell = forget * cell + enter * gates[..., 2 * width : 3 * width].tanh()
            states.append(leave * cell.tanh())
        return torch.stack(states, dim=2)


class BiLSTM(LSTM):
    """Batch × steps × inputs to batch × steps × (forward states, backward states)."""

    _DIRECTIONS = ("l0", "l0_reverse")

    def final_states(self, sequence: Tensor) -> Tensor:
        """Where each direction ends."""
        forward, backward = self(sequence).chunk(2, dim=2)
        return torch.cat([forward[:, -1], backward[:, 0]], dim=1)

    def _unrolled(self, sequence: Tensor) -> Tensor:
        forward, backward = self._states(torch.stack([sequence, sequence.flip(1)]))
        return torch.cat([forward, backward.flip(1)], dim=2)


class GRU(nn.Module):
    """Batch × steps × inputs to the last state."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.gru = nn.GRU(inputs, width, batch_first=True)

    def forward(self, sequence: Tensor) -> Tensor:
        gru = self.gru
        if not STACKED.get():
            state: Tensor = gru(sequence)[1][0]
            return state
        weight, recurrent, bias, recurrent_bias = (
            getattr(gru, f"{name}_l0") for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        )
        state = sequence.new_zeros(len(sequence), gru.hidden_size)
        sizes = [2 * gru.hidden_size, gru.hidden_size]
        for drive in functional.linear(sequence, weight, bias).unbind(1):
            gates, candidate = torch.split(drive, sizes, dim=1)
            own_gates, own_candidate = torch.split(functional.linear(state, recurrent, recurrent_bias), sizes, dim=1)
            reset, update = (gates + own_gates).sigmoid().chunk(2, dim=1)
            state = update * state + (1 - update) * (candidate + reset * own_candidate).tanh()
        return state
