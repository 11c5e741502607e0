"""Level 2's ranker: a linear function of the signals, plus one small hidden layer for how they interact."""

import numpy as np

from models.core.data import Floats
from models.core.parts import Part
from models.methods.cascade.user_context import Candidates, UserContext

# This is fixed, not learned: people rate much that they dislike, so the data would say to show them more of it.
MAX_DISLIKE_PENALTY = 2.0


class Ranker(Part):
    """score = z·linear + relu(z·hidden + bias)·output, where z = (x − mean)·inverse_std for a candidate's inputs x."""

    inputs: tuple[str, ...]  # their names, such as "cosine: last"
    mean: Floats
    inverse_std: Floats  # 0 switches an input off
    linear: Floats
    hidden: Floats  # inputs × units
    bias: Floats
    output: Floats

    def standardise(self, inputs: Floats) -> Floats:
        return (inputs - self.mean) * self.inverse_std

    def score(self, inputs: Floats) -> Floats:
        """Return a score for each row of inputs."""
        standardised = self.standardise(inputs)
        return standardised @ self.linear + np.maximum(standardised @ self.hidden + self.bias, 0) @ self.output

    def slopes(self, inputs: Floats) -> Floats:
        """Return the score's slope in each input, for each row.

        A hidden unit counts for the share of the way from an average candidate on which it is active. At the item
        itself, its main reason may have levelled off.
        """
        rise = self.standardise(inputs) @ self.hidden
        rise[abs(rise) < 1e-4] = 1e-4
        active_share = (np.maximum(rise + self.bias, 0) - np.maximum(self.bias, 0)) / rise
        return (self.linear + (active_share * self.output) @ self.hidden.T) * self.inverse_std


def dislike_penalties(user: UserContext, candidates: Candidates) -> Floats:
    """Return what to subtract from each score: MAX_DISLIKE_PENALTY times the disliked share of the history near it."""
    dislikes = user.weighted.dislikes
    if not dislikes.any():
        return np.zeros(len(candidates.items), np.float32)
    nearness = np.square(np.square(np.maximum(candidates.cosines, 0)))
    total_nearness = nearness.sum(axis=0) + 0.25  # so that a distant dislike alone counts for little
    return MAX_DISLIKE_PENALTY * (dislikes @ nearness) / total_nearness
