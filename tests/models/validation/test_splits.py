import numpy as np
import pytest

from models.core.data import Dataset, Scale
from models.validation.splits import choose_split, hold_out

USERS = np.repeat(np.arange(20), 10)
ITEMS = np.tile(np.arange(10), 20)


def dataset(times):
    return Dataset.of(Scale(), USERS, ITEMS, times=times, user_attributes=[{}] * 20, item_attributes=[{}] * 10)


@pytest.mark.parametrize(
    ("times", "kind"),
    [
        pytest.param(None, "random", id="undated"),
        pytest.param(ITEMS, "time", id="users return"),
        pytest.param(10 * USERS + ITEMS, "last", id="one user after another"),
    ],
)
def test_the_split_suits_the_data(times, kind):
    assert choose_split(dataset(times)) == kind


def test_the_last_split_holds_out_the_newest_fifth_of_each_history():
    data = dataset(10 * USERS + ITEMS)
    assert hold_out(data, "last").tolist() == (data.items >= 8).tolist()
