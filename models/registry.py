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

# To add a method, list it here. The command line, the API, the dashboard and the contract tests follow this list.
_BASE_METHODS = (
    CASCADE,
    *published.METHODS,
    # Neighbourhoods
    PEARSON,
    VECTOR,
    PERSONALITY,
    USER_KNN,
    ITEM_KNN,
    XSTREAMS,
    CFSTREAM,
    # Baselines
    *averages.METHODS,
    POPULAR,
    TRENDING,
    # Latent factors
    *ratings.METHODS,
    LOG_LINEAR,
    *bpr.METHODS,
    WRMF,
    # Item-to-item weights
    EASE,
    SLIM,
    BPR_SLIM,
    # Attributes
    CONTENT_COSINE,
    NAIVE_BAYES,
    DEMOGRAPHIC,
    # Classes and clusters
    NAIVE_BAYES_CF,
    K_MEANS,
)
_MEMBERS = {method.name: method for method in _BASE_METHODS}  # what a hybrid may combine
_HYBRIDS = (weighted(_MEMBERS), switching(_MEMBERS))

METHODS = {method.name: method for method in (*_BASE_METHODS, *_HYBRIDS)}
DEFAULT = "cascade"


def find(name: str) -> Method:
    """Return the method with this name, or raise a MethodError that lists the valid names."""
    if name not in METHODS:
        raise MethodError(f"unknown method {name!r}; valid ones: {', '.join(METHODS)}", field="method")
    return METHODS[name]
