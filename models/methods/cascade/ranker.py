"""Level 2's ranker: a linear function of the signals, plus one small hidden layer for how they interact."""

import numpy as np

from models.core.data import Floats
from models.core.parts import Part
from models.numerics.kernels import brief_kernel, kernel


class SignalScaling(Part):
    """Standardises each signal x to z = (x / (1 + squash·|x|)^¾ − mean) · inverse_std.

    The division tames a long tail much as a logarithm would. A squash of 0 leaves the signal as it is.
    """

    squash: Floats
    mean: Floats
    inverse_std: Floats  # 0 switches the signal off

    def apply(self, signals: Floats) -> Floats:
        """Return the standardised signals."""
        return _standardise(signals, self.squash, self.mean, self.inverse_std)

    def slopes(self, signals: Floats) -> Floats:
        """Return the slope of each standardised signal in the raw one."""
        squashed = abs(signals) * self.squash
        return self.inverse_std * (1 + squashed / 4) / (1 + squashed) ** 1.75


class Ranker(Part):
    """score = z·linear + relu(z·hidden + bias)·output, where z is a candidate's standardised signals."""

    scaling: SignalScaling
    linear: Floats
    hidden: Floats  # units × signals
    bias: Floats
    output: Floats

    def score(self, signals: Floats) -> Floats:
        """Return a score for each row of signals."""
        return _score(self.scaling.apply(signals), self.linear, self.hidden, self.bias, self.output)

    def slopes(self, signals: Floats) -> Floats:
        """Return the score's slope in each signal, for each row.

        A hidden unit counts for the share of the way from an average candidate on which it is active. At the item
        itself, its main reason may have levelled off.
        """
        rise = self.scaling.apply(signals) @ self.hidden.T
        rise[abs(rise) < 1e-4] = 1e-4
        active_share = (np.maximum(rise + self.bias, 0) - np.maximum(self.bias, 0)) / rise
        standardised_slopes = self.linear + (active_share * self.output) @ self.hidden
        return standardised_slopes * self.scaling.slopes(signals)


@brief_kernel
def _score(standardised: Floats, linear: Floats, hidden: Floats, bias: Floats, output: Floats) -> Floats:
    return standardised @ linear + hidden_layer(standardised @ hidden.T, bias, output)


@kernel
def hidden_layer(unit_inputs: Floats, bias: Floats, output: Floats) -> Floats:
    """Return relu(unit_inputs + bias)·output for each row."""
    scores = np.empty(len(unit_inputs), np.float32)
    for row in range(len(unit_inputs)):
        total = np.float32(0)
        for unit in range(len(bias)):
            total += max(unit_inputs[row, unit] + bias[unit], np.float32(0)) * output[unit]
        scores[row] = total
    return scores


@kernel
def _standardise(signals: Floats, squash: Floats, mean: Floats, inverse_std: Floats) -> Floats:
    standardised = np.empty(signals.shape, np.float32)
    for row in range(len(signals)):
        for column in range(signals.shape[1]):
            signal = signals[row, column]
            root = np.sqrt(np.float32(1) + squash[column] * abs(signal))
            squashed = signal / (root * np.sqrt(root))
            standardised[row, column] = (squashed - mean[column]) * inverse_std[column]
    return standardised
