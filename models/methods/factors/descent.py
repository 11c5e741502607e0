"""What the methods that learn by stochastic gradient descent share."""

from collections.abc import Iterator

import numpy as np

from cascade_errors import MethodError
from models.core.data import Floats, Ints
from models.core.method import Run
from models.core.params import Param, Params

_DIVERGED = 1e3  # a sound fit's values stay near 1


def factors_param(default: int, most: int = 256) -> Param:
    """Declare the parameter `factors`."""
    return Param("factors", int, default, "The length of each vector.", 1, most)


def descent_params(epochs: int, learning_rate: float, regularisation: float) -> tuple[Param, ...]:
    """Declare the parameters that `epochs` reads, with these defaults."""
    return (
        Param("epochs", int, epochs, "Passes over the data.", 1, 500),
        Param(
            "learning_rate", float, learning_rate, "The size of the first steps. Later ones shrink evenly.", 1e-5, 10
        ),
        Param("regularisation", float, regularisation, "How strongly each step pulls toward zero.", 0, 10),
    )


def random_factors(random: np.random.Generator, row_counts: Ints, shape: tuple[int, ...], std: float = 0.02) -> Floats:
    """Return random first factors for each user or item. One without rows would keep its noise, so it gets zeros."""
    factors = random.standard_normal((len(row_counts), *shape), np.float32)
    factors *= np.float32(std)
    factors[row_counts == 0] = 0
    return factors


def epochs(params: Params, run: Run, *learnt: Floats) -> Iterator[tuple[np.float32, np.float32]]:
    """Yield each epoch's learning rate and regularisation. Raises MethodError once a `learnt` array diverges.

    Large steps first get a small data set away from its random start, and small ones last let the noise settle.
    """
    for epoch in range(params["epochs"]):
        done = epoch / params["epochs"]
        run.progress(done, "fitting")
        rate = params["learning_rate"] * (1 - done)
        yield np.float32(rate), np.float32(params["regularisation"])
        for values in learnt:
            in_bounds = values.min(initial=0) > -_DIVERGED and values.max(initial=0) < _DIVERGED  # False for NaN
            if not in_bounds:
                raise MethodError(f"the fit diverged in epoch {epoch + 1}; lower learning_rate")
