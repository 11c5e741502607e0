import numpy as np

from models.numerics.item_table import ItemTable


def test_a_table_gives_each_items_newest_row_and_zeros_for_an_unknown_item():
    table = ItemTable.of(np.array([[1], [2], [3]], np.float32))
    table = table.with_rows(np.array([4, 1]), np.array([[50], [20]]))
    table = table.with_rows(np.array([1, 1]), np.array([[21], [22]]))
    assert table.take(np.arange(6)).ravel().tolist() == [1, 22, 3, 0, 50, 0]
    assert table.dot(np.array([2], np.float32), 5).tolist() == [2, 44, 6, 0, 100]
