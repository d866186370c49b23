"""WaVeFuse and DSTNet on a GPU, stacked, beside a plain loop that trains one fit at a time with cuDNN's LSTM."""

from dataclasses import replace
from functools import partial

import numpy as np

from leaderboard.arrays import Floats
from leaderboard.engine.discovery import registry
from leaderboard.features.windows import trailing
from leaderboard.protocol.transform import outcomes

from .ours import STEPS, Work, with_parameters
from .race import Race

_WORK = Work(series=2, seeds=12, device="cuda")
_BATCH, _LOOKBACK = 32, 20
_PARAMS = {"lookback": _LOOKBACK, "width": 64, "learning_rate": 1e-3, "batch_size": _BATCH, "patience": STEPS}


def races() -> list[Race]:
    """96 fits at the published sizes. The plain loop is timed on one seed's."""
    return [
        Race(f"{name} stacked", None, partial(_plain, name), partial(with_parameters, _WORK, {name: _PARAMS}), 1 / 12)
        for name in ("wavefuse", "dstnet")
    ]


def _plain(name: str) -> Floats:
    """It makes no checks, of the tail or for look-ahead."""
    import torch

    torch.set_num_threads(1)
    plan, errors = replace(_WORK, seeds=1).plan, []
    adapter = registry.registered()[name].load()()
    for part, fold in [(one, fold) for one in plan.parts for fold in one.folds["test"]]:
        member, forecaster = adapter.prepared(part.series.cut(0, fold.fit_stop), plan.task, _PARAMS, fold.start)
        network, loss = member.network.cuda(), adapter.recipe(plan.task, _PARAMS).training_loss
        windows = torch.tensor(trailing(member.inputs, _LOOKBACK)[member.training]).cuda()
        labels = torch.tensor(member.labels[member.training]).cuda()
        optimiser = torch.optim.Adam(network.parameters(), _PARAMS["learning_rate"], fused=True)
        for batch in torch.randint(len(labels), (STEPS, _BATCH), device="cuda"):
            optimiser.zero_grad()
            loss(network(windows[batch]), labels[batch]).mean().backward()
            optimiser.step()
        network.cpu().eval()
        actual = outcomes(plan.task.levels(part.series), fold.origins, plan.task.horizons)
        errors.append(forecaster.predict(part.series.cut(0, fold.stop), fold.origins) - actual)
    return np.concatenate(errors)
