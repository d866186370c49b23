"""Independent networks of one shape, run as one."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.func import functional_call, vmap
from torch.nn.attention import SDPBackend, sdpa_kernel


class Stack:
    """Row `m` of `weights` is all that member `m` learns, so one optimiser call and one copy serve them all.

    Each member's own parameters and buffers become views of the stack's, and so follow its training.
    """

    def __init__(self, members: Sequence[nn.Module], device: torch.device) -> None:
        self._first = members[0]
        self._alone = len(members) == 1
        learned = {name: tensor for name, tensor in self._first.named_parameters() if tensor.requires_grad}
        states = [dict(member.named_parameters()) | dict(member.named_buffers()) for member in members]
        rows = [torch.cat([state[name].detach().flatten() for name in learned]) for state in states]
        self.weights = torch.stack(rows).to(device)
        pieces = torch.split(self.weights, [tensor.numel() for tensor in learned.values()], dim=1)
        self._learned = {
            name: piece.view(len(members), *learned[name].shape) for name, piece in zip(learned, pieces, strict=True)
        }
        self._fixed = {
            name: torch.stack([state[name].detach() for state in states]).to(device)
            for name in states[0]
            if name not in learned
        }
        for name, stacked in (self._learned | self._fixed).items():
            for state, own in zip(states, stacked, strict=True):
                state[name].data = own
        self._leaves = list(learned.values()) if self._alone else [t.requires_grad_() for t in self._learned.values()]
        self.buffers = [self._fixed[name] for name, _ in self._first.named_buffers()]

    def __call__(self, windows: Tensor, training: bool) -> Tensor:
        """Members × batch × lookback × channels to members × batch × horizons."""
        if self._first.training != training:
            self._first.train(training)
        if self._alone:
            output: Tensor = self._first(windows[0])[None]
        else:
            with sdpa_kernel(SDPBackend.MATH):  # the fused kernels do not run under vmap
                output = vmap(self._member)(self._learned | self._fixed, windows)
        return output

    def gradient(self, losses: Tensor) -> Tensor:
        """Each member's gradient of its own loss, shaped as `weights`."""
        pieces = torch.autograd.grad(losses.sum(), self._leaves, allow_unused=True, materialize_grads=True)
        return torch.cat([piece.reshape(len(losses), -1) for piece in pieces], dim=1)

    def _member(self, state: dict[str, Tensor], windows: Tensor) -> Tensor:
        output: Tensor = functional_call(self._first, state, (windows,))
        return output
