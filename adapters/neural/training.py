"""The one training loop. It trains any number of independent networks at once, on a CPU or a GPU."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from leaderboard.arrays import Rows

from .stack import Stack

Penalty = Callable[[Tensor, Tensor], Tensor]
"""The loss of each forecast, given the labels."""

_CHECKS = 8  # of the early-stopping rows in a short fit; a long one checks every `_MAX_STRETCH` steps
_MAX_STRETCH = 50
_STOPPING_WINDOWS, _STOPPING_PIECE = 512, 256
_GRADIENT_NORM, _WARM_UP = 1.0, 0.1
_AVERAGING = 0.1  # how far the averaged weights move towards the current ones in a step

# Without these, cuDNN's rounding would vary with the stack and from run to run.
torch.backends.cudnn.allow_tf32 = False
torch.backends.cudnn.deterministic = True


@dataclass(frozen=True)
class Member:
    """One network, with the rows that it alone learns from."""

    network: nn.Module
    inputs: NDArray[np.float32]  # rows × channels
    labels: NDArray[np.float32]  # rows × horizons; NaN where the outcome is not known
    training: Rows
    stopping: Rows  # may be empty under a recipe without patience
    seed: int


@dataclass(frozen=True)
class Recipe:
    lookback: int
    steps: int
    batch_size: int
    learning_rate: float
    training_loss: Penalty
    stopping_loss: Penalty
    device: str
    patience: int | None  # checks without a new best before a member stops; with None, the rate falls to 0 instead
    weight_decay: float = 0.0


def train(members: Sequence[Member], recipe: Recipe) -> None:
    """Run Adam, and leave each network with the averaged weights that did best on its early-stopping rows.

    The untrained weights compete too. Without patience, it keeps the last averaged weights.
    Members share no rows, gradients, random draws or stopping decisions.
    """
    device = torch.device(recipe.device)
    stack = Stack([member.network for member in members], device)
    rows = _Rows(members, recipe, device)
    averaged = stack.weights.clone()
    # A CUDA graph reads a rate that changes from a tensor.
    rate = recipe.learning_rate if recipe.patience else torch.tensor(recipe.learning_rate, device=device)
    settings = {"weight_decay": recipe.weight_decay, "fused": True, "capturable": device.type == "cuda"}
    optimiser = torch.optim.AdamW([stack.weights], rate, **settings)  # type: ignore[arg-type]
    batch = rows.batches[0].clone()

    def step() -> None:
        windows, labels = rows.take(batch)
        forecasts = stack(windows, training=True)
        if rows.has_gaps:
            labels = torch.where(labels.isnan(), forecasts.detach(), labels)  # which has no loss
        gradient = stack.gradient(recipe.training_loss(forecasts, labels).mean(dim=(1, 2)))
        size = torch.linalg.vector_norm(gradient, dim=1, keepdim=True)
        stack.weights.grad = gradient.mul_((_GRADIENT_NORM / size).clamp_(max=1))
        optimiser.step()
        averaged.lerp_(stack.weights, _AVERAGING)

    def stopping_loss() -> Tensor:
        current = stack.weights.clone()
        stack.weights.copy_(averaged)
        with torch.no_grad():
            loss = rows.stopping_loss(lambda windows: stack(windows, training=False), recipe.stopping_loss)
        stack.weights.copy_(current)
        return loss

    take_step = _Replayed(step) if device.type == "cuda" else step
    if not recipe.patience:
        for drawn, share in zip(rows.batches, _one_cycle(recipe.steps), strict=True):
            batch.copy_(drawn)
            optimiser.param_groups[0]["lr"].fill_(share * recipe.learning_rate)
            take_step()
        stack.hand_back([averaged, *stack.statistics])
        return
    best = _Best([averaged, *stack.statistics], stopping_loss(), recipe.patience)
    stretch = min(max(1, recipe.steps // _CHECKS), _MAX_STRETCH)
    for done, drawn in enumerate(rows.batches, start=1):
        batch.copy_(drawn)
        take_step()
        if (done % stretch == 0 or done == recipe.steps) and best.all_stopped_after(stopping_loss()):
            break
    stack.hand_back(best.kept)


def _one_cycle(steps: int) -> list[float]:
    """The share of the learning rate at each step: it rises over the first tenth, and then falls to nothing."""
    done = (np.arange(steps) + 0.5) / steps
    return list(np.minimum(done / _WARM_UP, (1 - done) / (1 - _WARM_UP)).tolist())


class _Rows:
    """Every member's rows end to end on the device. A window is gathered only when it is needed."""

    def __init__(self, members: Sequence[Member], recipe: Recipe, device: torch.device) -> None:
        def tensor(array: NDArray[np.generic]) -> Tensor:
            return torch.from_numpy(array).to(device)

        if any(member.training[0] < recipe.lookback - 1 for member in members):
            raise ValueError("a training window starts before its member's first row")
        dtype = next(members[0].network.parameters()).dtype
        self._inputs = tensor(np.concatenate([member.inputs[: len(member.labels)] for member in members])).to(dtype)
        self._labels = tensor(np.concatenate([member.labels for member in members])).to(dtype)
        self._lags = torch.arange(1 - recipe.lookback, 1, device=device)
        starts = np.cumsum([0, *(len(member.labels) for member in members[:-1])])[:, None]
        shape = (recipe.steps, recipe.batch_size)
        draws = [_shuffled(member.training, shape, member.seed) for member in members]
        self.batches = tensor(np.stack(draws, axis=1) + starts)  # steps × members × batch
        self.has_gaps = bool(self._labels.isnan().any())
        if not recipe.patience:
            return
        stopping_rows = [member.stopping[:: -(-len(member.stopping) // _STOPPING_WINDOWS)] for member in members]
        longest = max(map(len, stopping_rows))
        self._stopping = tensor(np.stack([np.resize(stopping, longest) for stopping in stopping_rows]) + starts)
        self._stopping_weights = tensor(
            np.stack([(np.arange(longest) < len(stopping)) / len(stopping) for stopping in stopping_rows])
        )

    def take(self, origins: Tensor) -> tuple[Tensor, Tensor]:
        rows = origins[..., None] + self._lags
        return self._inputs.index_select(0, rows.flatten()).view(*rows.shape, -1), self._labels[origins]

    def stopping_loss(self, forecast: Callable[[Tensor], Tensor], loss: Penalty) -> Tensor:
        # In pieces, to bound the memory of a large stack.
        pieces = map(self.take, torch.split(self._stopping, _STOPPING_PIECE, dim=1))
        losses = torch.cat([loss(forecast(windows), labels).mean(dim=2) for windows, labels in pieces], dim=1)
        return (losses * self._stopping_weights).sum(dim=1)


def _shuffled(rows: Rows, shape: tuple[int, int], seed: int) -> Rows:
    """Batches that go through all of `rows` before any comes again."""
    random, count = np.random.default_rng(seed), shape[0] * shape[1]
    passes = [random.choice(rows, min(len(rows), count - done), replace=False) for done in range(0, count, len(rows))]
    return np.concatenate(passes).reshape(shape)


class _Best:
    """Each member's best state so far. A member that has run out of patience keeps it, whatever follows."""

    def __init__(self, state: list[Tensor], loss: Tensor, patience: int) -> None:
        self._state, self._loss, self._patience = state, loss, patience
        self._waited = torch.zeros_like(loss)
        self.kept = [tensor.clone() for tensor in state]

    def all_stopped_after(self, loss: Tensor) -> bool:
        better = (loss < self._loss) & (self._waited < self._patience)
        self._loss = torch.where(better, loss, self._loss)
        self._waited = torch.where(better, 0, self._waited + 1)
        for kept, tensor in zip(self.kept, self._state, strict=True):
            torch.where(better.view(-1, *[1] * (kept.ndim - 1)), tensor, kept, out=kept)
        return bool((self._waited >= self._patience).all())


class _Replayed:
    """Runs a step as a CUDA graph: small networks spend far longer launching kernels than running them."""

    _WARM_UP_STEPS = 2  # real steps, in which the libraries allocate what a capture may not

    def __init__(self, step: Callable[[], None]) -> None:
        self._step, self._calls = step, 0
        self._graph = torch.cuda.CUDAGraph()

    def __call__(self) -> None:
        self._calls += 1
        if self._calls <= self._WARM_UP_STEPS + 1:
            stream = _side_stream()
            stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(stream):
                if self._calls <= self._WARM_UP_STEPS:
                    self._step()
                else:
                    # `torch.cuda.graph` would also collect garbage and empty the allocator's cache.
                    self._graph.capture_begin()
                    self._step()
                    self._graph.capture_end()
            torch.cuda.current_stream().wait_stream(stream)
        if self._calls > self._WARM_UP_STEPS:
            self._graph.replay()


@cache
def _side_stream() -> torch.cuda.Stream:
    return torch.cuda.Stream()  # type: ignore[no-untyped-call]
