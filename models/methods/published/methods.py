"""The published cascades as methods: their parameters, and which level 1 goes with which level 2."""

from collections.abc import Callable
from functools import partial

import numpy as np

from models.core.data import Dataset
from models.core.method import Method, Model, Run
from models.core.params import Param, Params
from models.core.requirements import rated_rows
from models.features.rating_levels import rating_levels
from models.methods.baselines.base_rates import BaseRates
from models.methods.content.features import ItemFeatures
from models.methods.knn.personality import PERSONALITY
from models.methods.knn.users import PEARSON, VECTOR
from models.methods.published.cascades import CollaborativeCascade, ContentCascade, GateAlone
from models.methods.published.gates import GateTrainer, OneClassTrainer, PositiveUnlabelledTrainer

_GAMMA = Param("gamma", float, 0.5, "How fast the SVM's kernel falls with distance.", 0.01, 20)
_COST = Param("cost", float, 1.0, "What the SVM pays for a misplaced example.", 0.01, 100)
_ONE_CLASS = (Param("nu", float, 0.1, "The share of a user's likes that level 1 may reject.", 0.01, 0.99), _GAMMA)
_UNRATED = (
    _GAMMA,
    _COST,
    Param("unrated", int, 60, "How many unrated items stand against the likes.", 1, 500),
    Param("like_cost", float, 2.0, "How much more the likes weigh than the unrated items.", 0.1, 100),
)
_RELABELLING = (
    Param("rounds", int, 2, "How often the SVM is fitted again.", 1, 10),
    Param("relabelled", float, 0.1, "The share of the unrated items that end up as likes.", 0.001, 0.5),
)

Level1 = Callable[[ItemFeatures, Params, Run], GateTrainer]


def _rejected_rating(data: Dataset) -> float:
    """Return the mean of the ratings that are not likes, or the low end of the scale if there are none."""
    low = data.ratings[data.ratings < np.float32(data.scale.like)]
    return float(low.mean(dtype=np.float64)) if len(low) else float(data.scale.low)


def _one_class(features: ItemFeatures, params: Params, run: Run) -> GateTrainer:
    return OneClassTrainer(params["gamma"], params["nu"])


def _against_unrated(features: ItemFeatures, params: Params, run: Run) -> GateTrainer:
    having_features = np.flatnonzero(np.diff(features.by_item.starts))
    sample = np.random.default_rng(run.seed).permutation(having_features)
    return PositiveUnlabelledTrainer(
        gamma=params["gamma"],
        sample=sample.astype(np.int32),
        n_unrated=params["unrated"],
        cost=params["cost"],
        like_cost=params["like_cost"],
        rounds=params.get("rounds", 0),
        relabelled=params.get("relabelled", 0.0),
    )


def _fit_alone(data: Dataset, params: Params, run: Run) -> Model:
    features = ItemFeatures.of(data)
    return GateAlone(BaseRates.for_ranking(data), features, _one_class(features, params, run))


def _fit_content(data: Dataset, params: Params, run: Run) -> Model:
    levels = rating_levels(rated_rows(data))
    features = ItemFeatures.of(data)
    return ContentCascade(
        base_rates=BaseRates.for_rating(data),
        features=features,
        trainer=_one_class(features, params, run),
        scale=data.scale,
        rejected_rating=_rejected_rating(data),
        levels=levels,
        cost=params["cost"],
    )


def _fit_collaborative(level1: Level1, level2: Method, data: Dataset, params: Params, run: Run) -> Model:
    level2_model = level2.fit(data, params, run)
    features = ItemFeatures.of(data)
    return CollaborativeCascade(
        base_rates=BaseRates.for_rating(data),
        features=features,
        trainer=level1(features, params, run),
        scale=data.scale,
        rejected_rating=_rejected_rating(data),
        level2=level2_model,
    )


def _cascade(name: str, summary: str, level1: Level1, params: tuple[Param, ...], level2: Method) -> Method:
    return Method(name, summary, partial(_fit_collaborative, level1, level2), params + level2.params)


METHODS = (
    _cascade(
        "cascade-pearson",
        "The published cascade, to reproduce its study: a one-class SVM on content, then Pearson neighbours.",
        _one_class,
        _ONE_CLASS,
        PEARSON,
    ),
    _cascade(
        "cascade-vector",
        "The published cascade with vector similarity, for histories that overlap little.",
        _one_class,
        _ONE_CLASS,
        VECTOR,
    ),
    _cascade(
        "cascade-personality",
        "The published cascade with personality diagnosis, for scales of a few distinct verdicts.",
        _one_class,
        _ONE_CLASS,
        PERSONALITY,
    ),
    Method(
        "cascade-content",
        "The published cascade with a multi-class SVM as level 2: rates from attributes, without other users.",
        _fit_content,
        (*_ONE_CLASS, _COST),
    ),
    Method(
        "one-class-svm",
        "Level 1 alone: finds items like a user's likes, unrated ones too, and needs no dislikes.",
        _fit_alone,
        _ONE_CLASS,
    ),
    _cascade(
        "positive-unlabelled",
        "A cascade whose SVM sets the likes against unrated items: learns which attributes set a taste apart.",
        _against_unrated,
        _UNRATED,
        PEARSON,
    ),
    _cascade(
        "transductive",
        "As positive-unlabelled, but takes the most promising unrated items for likes: widens a short history.",
        _against_unrated,
        _UNRATED + _RELABELLING,
        PEARSON,
    ),
)
