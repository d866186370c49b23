import numpy as np
import pytest

from leaderboard.audit.models.routines import without_probe
from leaderboard.data.sources.synthetic import simulate
from leaderboard.engine.jobs import Job, Result
from leaderboard.protocol.fold import Fold
from leaderboard.protocol.task import Task


@pytest.mark.parametrize(("device", "sent"), [("cpu", [[2, 2]]), ("cuda", [[1], [1], [1], [1]])])
def test_fits_for_a_gpu_go_one_at_a_time_and_come_back_joined(device, sent):
    folds = Fold(0, 11, 10, 12), Fold(0, 13, 12, 15)
    job = Job(Task((1,), device=device), {}, simulate("one", 15).series, folds, seed=0)

    def routine():
        results = yield [job, job]
        assert [result.arrays["forecast"].tolist() for result in results] == 2 * [[10, 11, 12, 13, 14]]
        yield []

    wrapped, batches = without_probe(routine()), []
    calls = next(wrapped)
    while calls:
        assert not any(call.checked for call in calls)
        batches.append([len(call.folds) for call in calls])
        origins = [np.concatenate([fold.origins for fold in call.folds]) for call in calls]
        calls = wrapped.send([Result({"time_s": 0}, {"forecast": rows}) for rows in origins])
    assert batches == sent
