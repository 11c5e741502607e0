"""What the rankers and the gates learn from: a validation case's candidates, with the ones that were wanted."""

from typing import NamedTuple

import numpy as np

from models.core.data import Bools, Floats, Ints
from models.methods.cascade.question import Question, question_of
from models.methods.cascade.ranker import dislike_penalties
from models.methods.cascade.signal_models import SignalModels
from models.methods.cascade.user_context import Candidates, UserContext
from models.validation.cases import Case


class CandidateList(NamedTuple):
    """One case's candidates. The arrays have a row for each."""

    question: Question
    user: int
    n_likes: int  # in the history
    n_wanted: int  # how many items the user went on to like, candidates or not
    items: Ints
    inputs: Floats  # the outputs of all signals; float16, as the lists take most of training's memory
    penalties: Floats  # for lying near dislikes
    svm_scores: Floats  # infinite for an item that the user already likes
    is_rated: Bools
    is_added: Bools
    hits: Bools  # which candidates the user went on to like
    disliked: Bools  # and which they went on to dislike


def candidate_list(models: SignalModels, user: int, case: Case, needs_hit: bool = True) -> CandidateList | None:
    """Return the case's candidates. Return None if the ranker would not be asked, or if none of them is a hit."""
    context = UserContext(models.shared, case.history, case.basket)
    if not context.has_interests:
        return None
    items = models.candidates(context, case.eligible(models.shared.catalogue.n_trained))
    hits = np.isin(items, case.wanted)
    if not len(items) or (needs_hit and not hits.any()):
        return None
    candidates = Candidates(context, items)
    return CandidateList(
        question=question_of(context, items),
        user=user,
        n_likes=len(context.liked),
        n_wanted=len(case.wanted),
        items=items,
        inputs=models.compute(context, candidates).astype(np.float16, order="C"),
        penalties=dislike_penalties(context, candidates),
        svm_scores=candidates.gate_scores,
        is_rated=models.shared.catalogue.is_rated(items),
        is_added=models.shared.catalogue.is_added(items),
        hits=hits,
        disliked=np.isin(items, case.later.items[case.later.likes == 0]),
    )
