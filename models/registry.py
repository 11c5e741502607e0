"""Every method, by name."""

from cascade_errors import MethodError
from models.core.method import Method
from models.methods.baselines import averages
from models.methods.baselines.popularity import POPULAR, TRENDING
from models.methods.bayes.naive_bayes_cf import NAIVE_BAYES_CF
from models.methods.cascade.training.fitting import CASCADE
from models.methods.clusters.k_means import K_MEANS
from models.methods.content.demographic import DEMOGRAPHIC
from models.methods.content.profiles import CONTENT_COSINE, NAIVE_BAYES
from models.methods.factors import bpr, ratings
from models.methods.factors.log_linear import LOG_LINEAR
from models.methods.factors.wrmf import WRMF
from models.methods.hybrids.switching import switching
from models.methods.hybrids.weighted import weighted
from models.methods.knn.items import ITEM_KNN
from models.methods.knn.personality import PERSONALITY
from models.methods.knn.streams import CFSTREAM, XSTREAMS
from models.methods.knn.users import PEARSON, USER_KNN, VECTOR
from models.methods.linear.bpr_slim import BPR_SLIM
from models.methods.linear.least_squares import EASE, SLIM
from models.methods.published import methods as published

_SINGLE = {
    method.name: method
    for family in (
        (CASCADE, *published.METHODS),
        (PEARSON, VECTOR, PERSONALITY, USER_KNN, ITEM_KNN, XSTREAMS, CFSTREAM),
        (*averages.METHODS, POPULAR, TRENDING),
        (*ratings.METHODS, LOG_LINEAR, *bpr.METHODS, WRMF),
        (EASE, SLIM, BPR_SLIM),
        (CONTENT_COSINE, NAIVE_BAYES, DEMOGRAPHIC),
        (NAIVE_BAYES_CF, K_MEANS),
    )
    for method in family
}
METHODS = _SINGLE | {hybrid.name: hybrid for hybrid in (weighted(_SINGLE), switching(_SINGLE))}
DEFAULT = "cascade"


def find(name: str) -> Method:
    if name not in METHODS:
        raise MethodError(f"unknown method {name!r}; valid ones: {', '.join(METHODS)}", field="method")
    return METHODS[name]
