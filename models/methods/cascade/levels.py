"""The two levels: a gate and a ranker for each question."""

import numpy as np

from models.core.data import Bools, Floats
from models.core.parts import Part
from models.methods.cascade.gate import Gate
from models.methods.cascade.question import Question
from models.methods.cascade.ranker import Ranker


class Levels(Part):
    """Level 1's gates and level 2's rankers, by the question's name."""

    gates: dict[str, Gate]
    rankers: dict[str, Ranker]
    bonus: float  # added to the score of an item that came after training

    def accepts(self, question: Question, n_likes: int, svm_scores: Floats, is_rated: Bools) -> Bools:
        """Return which candidates pass level 1.

        An unrated item's taste vector comes from its attributes alone, so in any list it faces a gate of its own.
        """
        if_rated = self.gates[question].threshold(n_likes)
        if_unrated = self.gates[Question.UNRATED].threshold(n_likes)
        return svm_scores >= np.where(is_rated, if_rated, if_unrated)
