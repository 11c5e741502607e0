"""Compare an experiment's variants with each other. Variants are known by their numbers, from 1."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from evaluation.experiments.design import Design
from evaluation.metrics import glossary
from evaluation.metrics.glossary import METRICS
from evaluation.metrics.ratios import Ratio, Ratios, difference


def compare(design: Design, results: Mapping[int, Ratios]) -> dict[int, dict[str, Any]]:
    """Return each variant's `versus_best` and `wins`, both by metric.

    The first is its difference from the best variant. The second counts the users for whom it beats all other methods.
    """
    compared: dict[int, dict[str, Any]] = {variant: {"versus_best": {}, "wins": {}} for variant in results}
    for metric in METRICS:
        by_variant = {
            variant: ratios[metric]
            for variant, ratios in results.items()
            if metric in ratios and ratios[metric].n_measured
        }
        winner = _best(metric, by_variant)
        if winner is None:
            continue
        for variant, ratio in by_variant.items():
            gap = difference(ratio, by_variant[winner])
            if gap and variant != winner:
                compared[variant]["versus_best"][metric] = {"difference": gap.value, "interval": gap.interval}
        finalists = _best_of_each_method(design, metric, by_variant)
        for variant, n_users in _count_wins(metric, finalists).items():
            compared[variant]["wins"][metric] = n_users
    return compared


def _best(metric: str, by_variant: Mapping[int, Ratio]) -> int | None:
    return glossary.best(metric, {variant: ratio.value() for variant, ratio in by_variant.items()})


def _best_of_each_method(design: Design, metric: str, by_variant: Mapping[int, Ratio]) -> dict[int, Ratio]:
    """Keep one variant of each method, because several would share out the users whom that method wins."""
    by_method: dict[str, dict[int, Ratio]] = defaultdict(dict)
    for variant, ratio in by_variant.items():
        method = design.variants[variant - 1]["method"]
        by_method[method][variant] = ratio
    best_variants = {_best(metric, variants) for variants in by_method.values()}
    return {variant: ratio for variant, ratio in by_variant.items() if variant in best_variants}


def _count_wins(metric: str, by_variant: Mapping[int, Ratio]) -> dict[int, int]:
    """Return for how many users each variant is the best. A tie is nobody's win."""
    values = np.array([ratio.by_user() for ratio in by_variant.values()])  # variants × users
    losses = values if METRICS[metric].lower_is_better else -values
    least_losses = np.fmin.reduce(losses)
    leading = np.isclose(losses, least_losses, rtol=0, atol=1e-9)
    has_one_leader = leading.sum(axis=0) == 1
    wins = (leading & has_one_leader).sum(axis=1)
    return dict(zip(by_variant, wins.tolist(), strict=True))
