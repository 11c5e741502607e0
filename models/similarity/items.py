"""Similar items: by shared fans as far as there is evidence, and by attributes where there is none."""

import numpy as np

from models.core.data import Dataset, Floats
from models.core.parts import Part
from models.features.taste import TasteSpace
from models.numerics.co_occurrence import co_occurrence
from models.numerics.sparse import CsrArrays, user_item_matrix

NEIGHBOURS = 100
HALF_EVIDENCE = 5  # the shared fans of an item with this many fans count half
_MIN_TASTE_SHARE = 0.01  # so that the items that share no fan still have an order


class SharedFans(Part):
    """For each item, the others that its fans like most, for how well known they are."""

    neighbours: CsrArrays  # strongest first
    n_fans: Floats

    def similarities(self, taste: TasteSpace, item: int, n_items: int) -> Floats:
        """Return the item's similarity with each of the first `n_items` items, of at most 1.

        similarity = e·(the link, as a share of the item's strongest) + (1 − e)·(the cosine in taste space)

        The evidence e is n² / (n² + HALF_EVIDENCE²) for an item with n fans. One without fans has a vector from its
        attributes alone.
        """
        cosines = taste.similarities(taste.take(np.array([item]))[0], n_items)
        if item >= len(self.neighbours):
            return cosines
        others, links = self.neighbours.row(item)
        if not len(others):
            return cosines
        n_fans = self.n_fans[item]
        evidence = min(n_fans**2 / (n_fans**2 + HALF_EVIDENCE**2), 1 - _MIN_TASTE_SHARE)
        similarities = (1 - evidence) * cosines
        # A unit vector makes an item with one fan look as certain as a famous one.
        similarities[: len(self.n_fans)] *= 1 - evidence * 2 / (self.n_fans + 3)
        similarities[len(self.n_fans) :] *= 1 - evidence * 2 / 3
        similarities[others] += evidence * links / links[0]
        return similarities


def fit_shared_fans(data: Dataset) -> SharedFans:
    """Link the items by a cosine of their fans, which leans toward the well known. Few shared fans may be chance."""
    likes = user_item_matrix(data, data.likes)
    neighbours = co_occurrence(likes, NEIGHBOURS, length=0.25, source=0, target=0.35, shrinkage=10)
    return SharedFans(neighbours, np.bincount(data.items, data.likes > 0, data.n_items).astype(np.float32))
