import pytest

from models.features.attribute_values import NUMBER, TERMS, shape_of, terms_of


@pytest.mark.parametrize(
    ("value", "shape"),
    [("jazz", TERMS), (False, TERMS), (["a", "b"], TERMS), (0, NUMBER), ([1, 2.5], 2), ([], None), (None, None)],
)
def test_each_kind_of_value_has_its_shape(value, shape):
    assert shape_of(value) == shape


@pytest.mark.parametrize(
    ("value", "terms"),
    [("free jazz", ["free jazz", "free", "jazz"]), ("jazz", ["jazz"]), (["free jazz", ""], ["free jazz"]), ("", [])],
)
def test_text_counts_whole_and_by_word_but_a_tag_only_whole(value, terms):
    assert terms_of(value) == terms
