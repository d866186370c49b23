"""Independent networks of one shape, run as one."""

from collections.abc import Sequence
from contextvars import ContextVar

import torch
from torch import Tensor, nn
from torch.func import functional_call, vmap
from torch.nn.attention import SDPBackend, sdpa_kernel

STACKED = ContextVar("stacked", default=False)
"""True under `vmap`, where a layer must do without the fused kernels that have no batching rule."""


class Stack:
    """Row `m` of `weights` is all that member `m` learns, so one optimiser call and one copy serve them all."""

    def __init__(self, members: Sequence[nn.Module], device: torch.device) -> None:
        self._members, self._first = members, members[0]
        self._states = [dict(member.named_parameters()) | dict(member.named_buffers()) for member in members]
        own = self._states[0]
        self._shapes = {name: tensor.shape for name, tensor in own.items() if tensor.requires_grad}
        rows = [torch.cat([state[name].detach().flatten() for name in self._shapes]) for state in self._states]
        self.weights = torch.stack(rows).to(device)
        fixed = {
            name: torch.stack([state[name].detach() for state in self._states]).to(device)
            for name in own
            if name not in self._shapes
        }
        self._stacked = self._unflattened(self.weights) | fixed
        # What training changes beside the weights, such as batch statistics.
        self._statistics = [name for name in self._first.state_dict() if name in fixed]
        self.statistics = [fixed[name] for name in self._statistics]
        # One network on the CPU runs as itself, on views of the stack, without the cost of `vmap`.
        self._alone = len(members) == 1 and device.type == "cpu"
        if self._alone:
            for name, stacked in self._stacked.items():
                own[name].data = stacked[0]
        self._leaves = [own[name] if self._alone else self._stacked[name].requires_grad_() for name in self._shapes]

    def __call__(self, windows: Tensor, training: bool) -> Tensor:
        """Members × batch × lookback × channels to members × batch × horizons."""
        if self._first.training != training:
            self._first.train(training)
        if self._alone:
            output: Tensor = self._first(windows[0])[None]
            return output
        token = STACKED.set(True)
        try:
            with sdpa_kernel(SDPBackend.MATH):
                output = vmap(self._member)(self._stacked, windows)
        finally:
            STACKED.reset(token)
        return output

    def gradient(self, losses: Tensor) -> Tensor:
        """Each member's gradient of its own loss, shaped as `weights`."""
        pieces = torch.autograd.grad(losses.sum(), self._leaves, allow_unused=True, materialize_grads=True)
        return torch.cat([piece.reshape(len(losses), -1) for piece in pieces], dim=1)

    def hand_back(self, kept: Sequence[Tensor]) -> None:
        """Give each member its row of some weights and statistics, ready to forecast on the CPU."""
        weights, *statistics = (tensor.cpu() for tensor in kept)
        for name, stacked in (
            self._unflattened(weights) | dict(zip(self._statistics, statistics, strict=True))
        ).items():
            for state, row in zip(self._states, stacked, strict=True):
                state[name].data = row
        for member in self._members:
            member.eval()

    def _unflattened(self, weights: Tensor) -> dict[str, Tensor]:
        pieces = torch.split(weights, [shape.numel() for shape in self._shapes.values()], dim=1)
        return {
            name: piece.view(len(weights), *shape)
            for (name, shape), piece in zip(self._shapes.items(), pieces, strict=True)
        }

    def _member(self, state: dict[str, Tensor], windows: Tensor) -> Tensor:
        output: Tensor = functional_call(self._first, state, (windows,))
        return output
