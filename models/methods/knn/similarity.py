"""The similarity of two rows of a sparse matrix, which are users or items, from the columns that they share."""

from typing import NamedTuple

import numpy as np

from models.core.data import Floats, Ints
from models.core.params import Param, Params
from models.core.parts import Part
from models.numerics.kernels import kernel
from models.numerics.sparse import CsrArrays
from models.numerics.sparse_slices import transposed

_ON_SETS = ("cosine", "jaccard", "conditional", "bidirectional", "cooccurrence")
SHRINKAGE = Param("shrinkage", float, 100.0, "Damps a correlation that rests on few co-ratings.", 0, 10_000)
SIMILARITY_PARAMS = (
    Param("similarity", str, "cosine", "Of residuals (pearson), or of sets of likes.", choices=("pearson", *_ON_SETS)),
    SHRINKAGE,
    Param("alpha", float, 0.5, "For bidirectional: the exponent of the target's size.", 0, 1),
)

# The sums over what two rows share, where x is the target's value and y the neighbour's.
N_SUMS = 6
N, X, Y, XX, YY, XY = range(N_SUMS)
# The formulas that compiled code tells apart.
_CORRELATION, _COSINE, _JACCARD, _SET_RATIO = range(4)
_FORMULAS = {"pearson": _CORRELATION, "vector": _COSINE, "jaccard": _JACCARD}


class Similarity(Part):
    """A measure of similarity. With A the target's row, B the neighbour's, and n = |A∩B|:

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
    def from_params(cls, params: Params) -> "Similarity":
        return cls(params["similarity"], params["shrinkage"], params["alpha"])

    @property
    def on_sets(self) -> bool:
        """Whether it compares sets of likes, and not ratings."""
        return self.name in _ON_SETS

    @property
    def formula(self) -> int:
        return _FORMULAS.get(self.name, _SET_RATIO)

    def norms(self, rows: CsrArrays, of_target: bool) -> Floats:
        """Return each row's part in the denominator, as the target A or else as the neighbour B."""
        sizes = np.diff(rows.starts)
        if self.name == "vector":
            owners = np.repeat(np.arange(len(rows)), sizes)
            squares = np.bincount(owners, np.square(rows.values), len(rows))
            return np.sqrt(squares).astype(np.float32)
        return (sizes ** self._exponent(of_target)).astype(np.float32)

    def _exponent(self, of_target: bool) -> float:
        if self.name == "jaccard":
            return 1.0
        if self.name == "cooccurrence":
            return 0.0
        alpha = {"cosine": 0.5, "conditional": 1.0}.get(self.name, self.alpha)
        return alpha if of_target else 1 - alpha


class Comparison(NamedTuple):
    """The result of comparing one row with every row of an index."""

    similarities: Floats  # 0 where nothing is shared
    sums: Floats  # rows × (N, X, Y, XX, YY, XY); a similarity of sets fills in only N

    @property
    def n_shared(self) -> Floats:
        return self.sums[:, N]


class OverlapIndex(Part):
    """The rows of a matrix, stored by column, so that a comparison visits only what is shared."""

    similarity: Similarity
    by_column: CsrArrays
    norms: Floats
    sizes: Ints  # each row's number of entries

    @classmethod
    def of(cls, rows: CsrArrays, width: int, similarity: Similarity) -> "OverlapIndex":
        norms = similarity.norms(rows, of_target=False)
        return cls(similarity, transposed(rows, width), norms, np.diff(rows.starts))

    def compare(self, columns: Ints, values: Floats) -> Comparison:
        """Compare one new row, given by its entries, with every row."""
        row = CsrArrays(np.array([0, len(columns)]), columns.astype(np.int32), values.astype(np.float32))
        n_rows = len(self.norms)
        formula = self.similarity.formula
        index = self.by_column
        sums = np.zeros((n_rows, N_SUMS), np.float32)
        found = np.empty(n_rows + 1, np.int32)
        n_found = add_overlaps(index.starts, index.columns, index.values, row.columns, row.values, formula, sums, found)
        found = found[:n_found]

        (own_norm,) = self.similarity.norms(row, of_target=True)
        shrinkage = np.float32(self.similarity.shrinkage)
        similarities = np.zeros(n_rows, np.float32)
        similarities[found] = similarities_of(sums, found, formula, own_norm, self.norms, shrinkage)
        return Comparison(similarities, sums)


@kernel
def add_overlaps(
    starts: Ints, rows: Ints, values: Floats, columns: Ints, own: Floats, formula: int, sums: Floats, found: Ints
) -> int:
    """Add to `sums` what each indexed row shares with the target, whose entries are `columns` and `own`.

    Lists in `found` the rows that share a column, and returns their number. `found` needs one spare place.
    """
    n_found = 0
    needs_values = formula in (_CORRELATION, _COSINE)
    for at in range(len(columns)):
        column = columns[at]
        if column >= len(starts) - 1:
            continue
        x = own[at]
        for entry in range(np.uint64(starts[column]), np.uint64(starts[column + 1])):
            row = np.uint32(rows[entry])  # unsigned indexes spare the check for negative ones
            found[n_found] = row
            n_found += sums[row, N] == 0  # a row that was found before is overwritten by the next
            sums[row, N] += np.float32(1)
            if needs_values:
                y = values[entry]
                sums[row, X] += x
                sums[row, Y] += y
                sums[row, XX] += x * x
                sums[row, YY] += y * y
                sums[row, XY] += x * y
    return n_found


@kernel
def similarities_of(
    sums: Floats, rows: Ints, formula: int, own_norm: float, norms: Floats, shrinkage: np.float32
) -> Floats:
    """Return the target's similarity to each of `rows`, from the sums of `add_overlaps`."""
    similarities = np.zeros(len(rows), np.float32)
    for at in range(len(rows)):
        row = rows[at]
        n = sums[row, N]
        if formula == _CORRELATION:
            x = sums[row, X]
            y = sums[row, Y]
            xx = n * sums[row, XX]
            yy = n * sums[row, YY]
            x_variance = xx - x * x  # both times n²
            y_variance = yy - y * y
            # Equal values have no variance, but rounding leaves a trace of one.
            if n > 1 and x_variance > 1e-4 * xx and y_variance > 1e-4 * yy:
                covariance = n * sums[row, XY] - x * y
                correlation = covariance / (np.sqrt(x_variance) * np.sqrt(y_variance))
                if abs(correlation) > 1e-5:
                    similarities[at] = correlation * (n - 1) / (n - 1 + shrinkage)
        elif formula == _JACCARD:
            similarities[at] = n / (own_norm + norms[row] - n)
        elif own_norm * norms[row] > 0:
            overlap = sums[row, XY] if formula == _COSINE else n
            similarities[at] = overlap / (own_norm * norms[row])
    return similarities
