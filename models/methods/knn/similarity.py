"""How alike two users, or two items, are by what they have in common."""

from typing import NamedTuple

import numpy as np

from models.core.data import Floats, Ints
from models.core.params import Param, Params
from models.core.parts import Part
from models.numerics.kernels import kernel
from models.numerics.parallel import blocks, parallel_map
from models.numerics.sparse import CsrArrays
from models.numerics.sparse_slices import transposed

ON_SETS = ("cosine", "jaccard", "conditional", "bidirectional", "cooccurrence")
SHRINKAGE = Param("shrinkage", float, 100.0, "Damps a correlation that rests on few co-ratings.", 0, 10_000)
CHOICE = (
    Param("similarity", str, "cosine", "Of residuals (pearson), or of sets of likes.", choices=("pearson", *ON_SETS)),
    SHRINKAGE,
    Param("alpha", float, 0.5, "For bidirectional: the exponent of the target's size.", 0, 1),
)

# The sums over what two rows share, where x is the target's value and y the neighbour's.
N, X, Y, XX, YY, XY = range(6)
_CORRELATION, _COSINE, _JACCARD, _SET_RATIO = range(4)
_BLOCK = 1024


class Similarity(Part):
    """With A the target's row, B the neighbour's, and n = |A∩B|:

    pearson        the correlation over A∩B, times (n − 1) / (n − 1 + shrinkage)
    vector         A·B / (‖A‖·‖B‖)
    jaccard        n / (|A| + |B| − n)
    bidirectional  n / (|A|^α·|B|^(1−α)); cosine is α = ½, and conditional α = 1
    cooccurrence   n
    """

    name: str
    shrinkage: float = 0.0
    alpha: float = 0.5

    @classmethod
    def chosen(cls, params: Params) -> "Similarity":
        return cls(params["similarity"], params["shrinkage"], params["alpha"])

    @property
    def form(self) -> int:
        return {"pearson": _CORRELATION, "vector": _COSINE, "jaccard": _JACCARD}.get(self.name, _SET_RATIO)

    def norms(self, rows: CsrArrays, of_target: bool) -> Floats:
        """Each row's part in the denominator."""
        sizes = np.diff(rows.starts)
        if self.name == "vector":
            squares = np.bincount(np.repeat(np.arange(len(rows)), sizes), np.square(rows.values), len(rows))
            return np.sqrt(squares).astype(np.float32)
        alpha = {"cosine": 0.5, "conditional": 1.0}.get(self.name, self.alpha)
        power = {"jaccard": 1.0, "cooccurrence": 0.0}.get(self.name, alpha if of_target else 1 - alpha)
        return (sizes**power).astype(np.float32)


class Comparison(NamedTuple):
    weights: Floats  # the similarity to each row of the index; 0 where nothing is shared
    sums: Floats  # rows × (N, X, Y, XX, YY, XY); a similarity of sets fills in only N


class Index(Part):
    """The rows of a matrix, stored by column, so that a comparison visits only what is shared."""

    similarity: Similarity
    by_column: CsrArrays
    norms: Floats
    sizes: Ints

    @classmethod
    def of(cls, rows: CsrArrays, width: int, similarity: Similarity) -> "Index":
        return cls(similarity, transposed(rows, width), similarity.norms(rows, False), np.diff(rows.starts))

    def compare(self, columns: Ints, values: Floats) -> Comparison:
        """One new row against every row."""
        row = CsrArrays(np.array([0, len(columns)]), columns.astype(np.int32), values.astype(np.float32))
        count, form, held = len(self.norms), self.similarity.form, self.by_column
        sums, touched = np.zeros((count, 6), np.float32), np.empty(count + 1, np.int32)
        found = touched[
            : _overlap(held.starts, held.columns, held.values, row.columns, row.values, form, sums, touched)
        ]
        own_norm, weights = self.similarity.norms(row, True)[0], np.zeros(count, np.float32)
        weights[found] = _weigh(sums, found, form, own_norm, self.norms, np.float32(self.similarity.shrinkage))
        return Comparison(weights, sums)


def nearest_rows(rows: CsrArrays, width: int, similarity: Similarity, count: int) -> CsrArrays:
    """For each row, the `count` other rows with the highest positive similarity, in no order."""
    index = Index.of(rows, width, similarity)
    held, norms = index.by_column, (similarity.norms(rows, True), index.norms)
    arrays = rows.starts, rows.columns, rows.values, held.starts, held.columns, held.values, *norms
    ranges = blocks(len(rows), _BLOCK)
    jobs = ((*arrays, similarity.form, np.float32(similarity.shrinkage), count, *span) for span in ranges)
    return CsrArrays.join(list(parallel_map(_nearest_block, jobs, "threads" if len(ranges) > 1 else None)))


@kernel
def _overlap(
    starts: Ints, rows: Ints, values: Floats, columns: Ints, own: Floats, form: int, sums: Floats, touched: Ints
) -> int:
    """Add to `sums`, list in `touched` the rows that share a column, and return their number."""
    found = 0
    for at in range(len(columns)):
        if columns[at] >= len(starts) - 1:
            continue
        x = own[at]
        for entry in range(np.uint64(starts[columns[at]]), np.uint64(starts[columns[at] + 1])):
            row = np.uint32(rows[entry])  # unsigned indexes spare the check for negative ones
            touched[found] = row
            found += sums[row, N] == 0
            sums[row, N] += np.float32(1)
            if form <= _COSINE:
                y = values[entry]
                sums[row, X] += x
                sums[row, Y] += y
                sums[row, XX] += x * x
                sums[row, YY] += y * y
                sums[row, XY] += x * y
    return found


@kernel
def _weigh(sums: Floats, touched: Ints, form: int, own_norm: float, norms: Floats, shrinkage: np.float32) -> Floats:
    weights = np.zeros(len(touched), np.float32)
    for at in range(len(touched)):
        row = touched[at]
        n = sums[row, N]
        if form == _CORRELATION:
            x, y, xx, yy = sums[row, X], sums[row, Y], n * sums[row, XX], n * sums[row, YY]
            # Equal values have no variance, but rounding leaves a trace of one.
            if n > 1 and xx - x * x > 1e-4 * xx and yy - y * y > 1e-4 * yy:
                correlation = (n * sums[row, XY] - x * y) / (np.sqrt(xx - x * x) * np.sqrt(yy - y * y))
                weights[at] = correlation * (n - 1) / (n - 1 + shrinkage) if abs(correlation) > 1e-5 else 0
        elif form == _JACCARD:
            weights[at] = n / (own_norm + norms[row] - n)
        elif own_norm * norms[row] > 0:
            weights[at] = (sums[row, XY] if form == _COSINE else n) / (own_norm * norms[row])
    return weights


@kernel
def keep_highest(weights: Floats, labels: Ints, count: int) -> int:
    """Move the `count` highest weights to the front, with their labels, and return how many there are.

    The cut is found by bisection: counting is vectorised, and beats a heap's branches. Earlier entries win ties.
    """
    if len(weights) <= count:
        return len(weights)
    # `above` weights exceed `high`, and more than `count` exceed `low`.
    low, high, above = weights[0], weights[0], 0
    for at in range(len(weights)):
        low, high = min(low, weights[at]), max(high, weights[at])
    low -= abs(low) + np.float32(1e-30)
    while above < count:
        middle, found = np.float32(0.5) * (low + high), 0
        if not low < middle < high:
            break
        for at in range(len(weights)):
            found += weights[at] > middle
        if found > count:
            low = middle
        else:
            high, above = middle, found
    size = 0
    for at in range(len(weights)):
        weight = weights[at]
        tied = (above < count) & (low < weight) & (weight <= high)
        weights[size], labels[size] = weight, labels[at]
        size += tied | (weight > high)
        above += tied
    return size


@kernel
def _nearest_block(
    starts: Ints,
    columns: Ints,
    values: Floats,
    index_starts: Ints,
    index_rows: Ints,
    index_values: Floats,
    own_norms: Floats,
    norms: Floats,
    form: int,
    shrinkage: np.float32,
    count: int,
    first: int,
    last: int,
) -> tuple[Ints, Ints, Floats]:
    lengths, size = np.zeros(last - first, np.int32), 0
    kept, weights = np.zeros((last - first) * count, np.int32), np.zeros((last - first) * count, np.float32)
    sums, touched = np.zeros((len(norms), 6), np.float32), np.zeros(len(norms) + 1, np.int32)
    for row in range(first, last):
        a, b = starts[row], starts[row + 1]
        found = _overlap(index_starts, index_rows, index_values, columns[a:b], values[a:b], form, sums, touched)
        alike, positive = _weigh(sums, touched[:found], form, own_norms[row], norms, shrinkage), 0
        for at in range(found):
            other = touched[at]
            for statistic in range(6):
                sums[other, statistic] = 0
            touched[positive], alike[positive] = other, alike[at]
            positive += (alike[at] > 0) & (other != row)
        lengths[row - first] = keep_highest(alike[:positive], touched[:positive], count)
        for at in range(lengths[row - first]):
            kept[size], weights[size] = touched[at], alike[at]
            size += 1
    return lengths, kept[:size].copy(), weights[:size].copy()
