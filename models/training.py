"""Fit a method and report on it."""

from typing import Any

from cascade_errors import MethodError
from models.core.data import Dataset, Floats, Scale
from models.core.method import Method, Model, Run
from models.core.params import Params, parse_params
from models.core.parts import Part, is_finite
from models.methods.baselines.popularity import like_counts
from models.validation.holdout import make_holdout, validate


class Fitted(Part):
    """A model, with what every method needs beside it to serve."""

    model: Model
    popularity: Floats
    scale: Scale


class NotFiniteError(MethodError):
    """A fit left NaN or infinite values. The result comes along, to be looked at but never served."""

    def __init__(self, fitted: Fitted) -> None:
        super().__init__("the fit diverged: the model holds values that are not finite")
        self.fitted = fitted


def fit(method: Method, data: Dataset, params: Params, run: Run) -> Fitted:
    settings = {param.name: param.default for param in method.params} | parse_params(method.params, params)
    fitted = Fitted(method.fit(data, settings, run), like_counts(data), data.scale)
    if not is_finite(fitted):
        raise NotFiniteError(fitted)
    return fitted


def train(method: Method, data: Dataset, params: Params, run: Run) -> tuple[Fitted, dict[str, Any]]:
    """The fit on all the data, and its report. `validation` in the report is None on too little data."""
    fitted = fit(method, data, params, run if method.validates else run.between(0, 0.5))
    report = fitted.model.report()
    if not method.validates:
        report = report | {"validation": _validation(method, data, params, run.between(0.5, 0.95))}
    run.progress(1.0, "done")
    return fitted, report


def _validation(method: Method, data: Dataset, params: Params, run: Run) -> dict[str, Any] | None:
    run.progress(0.0, "validating")
    holdout = make_holdout(data, run.seed)
    if holdout is None:
        return None
    try:
        return validate(fit(method, holdout.train, params, run).model, holdout)
    except MethodError:  # the rows that are left lack something that the whole data has
        return None
