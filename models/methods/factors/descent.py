"""What the methods that learn by stochastic gradient descent share."""

from collections.abc import Iterator

import numpy as np

from cascade_errors import MethodError
from models.core.data import Floats, Ints
from models.core.method import Run
from models.core.params import Param, Params

_RUNAWAY = 1e3  # a sound fit's values stay near 1


def factors_param(default: int, most: int = 256) -> Param:
    return Param("factors", int, default, "The length of each vector.", 1, most)


def descent_params(epochs: int, learning_rate: float, regularisation: float) -> tuple[Param, ...]:
    return (
        Param("epochs", int, epochs, "Passes over the data.", 1, 500),
        Param(
            "learning_rate", float, learning_rate, "The size of the first steps. Later ones shrink evenly.", 1e-5, 10
        ),
        Param("regularisation", float, regularisation, "How strongly each step pulls toward zero.", 0, 10),
    )


def random_factors(random: np.random.Generator, used: Ints, shape: tuple[int, ...], spread: float) -> Floats:
    """A start for each user or item. One that has no rows would keep its noise, so it starts at zero."""
    factors = random.standard_normal((len(used), *shape), np.float32)
    factors *= np.float32(spread)
    factors[used == 0] = 0
    return factors


def epochs(params: Params, run: Run, *learnt: Floats) -> Iterator[tuple[np.float32, np.float32]]:
    """Each epoch's learning rate and regularisation. Fails as soon as an epoch leaves the arrays out of bounds.

    Large steps first get a small data set away from its random start, and small ones last let the noise settle.
    """
    for epoch in range(params["epochs"]):
        done = epoch / params["epochs"]
        run.progress(done, "fitting")
        yield np.float32(params["learning_rate"] * (1 - done)), np.float32(params["regularisation"])
        if not all(-_RUNAWAY < values.min(initial=0) <= values.max(initial=0) < _RUNAWAY for values in learnt):
            raise MethodError(f"the fit diverged in epoch {epoch + 1}; lower learning_rate")
