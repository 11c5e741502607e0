"""Fit any method to a data set, and validate it on held-out rows."""

from typing import Any

from cascade_errors import MethodError
from models.core.data import Dataset, Floats, Scale
from models.core.method import Method, Model, Run
from models.core.params import Params, parse_params
from models.core.parts import Part, is_finite
from models.methods.baselines.popularity import like_counts
from models.validation.holdout import make_holdout, validate


class Fitted(Part):
    """A fitted model, with the item popularity and the rating scale that serving needs for every method."""

    model: Model
    popularity: Floats  # each item's number of likes
    scale: Scale


class NotFiniteError(MethodError):
    """A fit left NaN or infinite values. `fitted` holds the result, to be inspected but never served."""

    def __init__(self, fitted: Fitted) -> None:
        super().__init__("the fit diverged: the model holds values that are not finite")
        self.fitted = fitted


def fit(method: Method, data: Dataset, params: Params, run: Run) -> Fitted:
    """Fit the method with these parameters, and with its defaults for the others."""
    defaults = {param.name: param.default for param in method.params}
    given = parse_params(method.params, params)
    model = method.fit(data, defaults | given, run)
    fitted = Fitted(model, like_counts(data), data.scale)
    if not is_finite(fitted):
        raise NotFiniteError(fitted)
    return fitted


def train(method: Method, data: Dataset, params: Params, run: Run) -> tuple[Fitted, dict[str, Any]]:
    """Return the fit on all the data, and its report. The report's `validation` is None on too little data."""
    if method.validates:
        fitted = fit(method, data, params, run)
        report = fitted.model.report()
    else:
        fitted = fit(method, data, params, run.between(0, 0.5))
        validation = _validation(method, data, params, run.between(0.5, 0.95))
        report = fitted.model.report() | {"validation": validation}
    run.progress(1.0, "done")
    return fitted, report


def _validation(method: Method, data: Dataset, params: Params, run: Run) -> dict[str, Any] | None:
    """Fit the method again without some rows, and return its scores on those."""
    run.progress(0.0, "validating")
    holdout = make_holdout(data, run.seed)
    if holdout is None:
        return None
    try:
        fitted = fit(method, holdout.train, params, run)
        return validate(fitted.model, holdout)
    except MethodError:  # the rows that are left lack something that the whole data has
        return None
