"""The generators that libraries draw from when they are given no seed."""

import random
import sys

import numpy as np


def seed_global_generators(seed: int) -> None:
    """Code that forgets to use its seed still must not depend on what ran before it."""
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(seed)
