"""The link of the rating models, which turns a raw score into a rating."""

import numpy as np
from scipy.special import expit, logit

from models.core.data import Floats, Scale
from models.core.parts import Part


class Link(Part):
    """Maps a raw score to a rating in standard units, so that one set of parameters suits every scale.

    It is the identity, or a sigmoid that spans the scale. Both pass through the mean rating at 0 with slope 1.
    """

    mean: float
    std: float
    curve: Floats  # low, span, offset and gain of low + span·σ(offset + gain·x); empty for the identity

    @classmethod
    def of(cls, ratings: Floats, scale: Scale, sigmoid: bool) -> "Link":
        """Return the link for the mean and the standard deviation of these ratings."""
        width = scale.high - scale.low
        mean = float(ratings.mean(dtype=np.float64))
        std = max(float(ratings.std(dtype=np.float64)), width / 20)
        if not sigmoid:
            return cls(mean, std, np.zeros(0, np.float32))
        low = (scale.low - mean) / std
        span = width / std
        share = float(np.clip((mean - scale.low) / width, 0.02, 0.98))  # where the mean lies on the scale
        offset = logit(share)
        gain = 1 / (span * share * (1 - share))
        return cls(mean, std, np.array([low, span, offset, gain], np.float32))

    @property
    def is_identity(self) -> bool:
        return not len(self.curve)

    def standardise(self, ratings: Floats) -> Floats:
        """Return the ratings in standard units."""
        return ((ratings - self.mean) / self.std).astype(np.float32)

    def apply(self, raw: Floats) -> tuple[Floats, Floats]:
        """Return the ratings of these raw scores in standard units, and the link's slope at each."""
        if self.is_identity:
            return raw, np.ones_like(raw)
        low, span, offset, gain = self.curve.tolist()
        share = expit(offset + gain * raw)
        return low + span * share, span * gain * share * (1 - share)

    def ratings(self, raw: Floats) -> Floats:
        """Return the ratings of these raw scores on the data's own scale."""
        standardised, _ = self.apply(raw)
        return self.mean + self.std * standardised
