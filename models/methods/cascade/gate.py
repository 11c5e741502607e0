"""Level 1's gate: the SVM score that a candidate needs."""

from bisect import bisect_right

import numpy as np

from models.core.parts import Part

BAND_EDGES = (3, 6, 21)  # the numbers of likes at which the second and later bands start
N_BANDS = len(BAND_EDGES) + 1
_UNCALIBRATED = float(np.log(0.05))  # the threshold where there is nothing to validate on


class Gate(Part):
    """Accepts an item whose SVM score reaches a threshold. Users fall into bands by their number of likes."""

    thresholds: tuple[float, ...] = (_UNCALIBRATED,) * N_BANDS

    def threshold(self, n_likes: int) -> float:
        """Return the threshold for a user with this many likes. One without a like has no SVM, and rejects nothing."""
        return self.thresholds[band_of(n_likes)] if n_likes else -np.inf


def band_of(n_likes: int) -> int:
    return bisect_right(BAND_EDGES, n_likes)
