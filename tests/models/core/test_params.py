import pytest

from cascade_errors import MethodError
from models.core.params import Param

FACTORS = Param("factors", int, 8, "", 1, 100)


@pytest.mark.parametrize("given", [10, 10.0, "10", "1e1"])
def test_a_whole_number_may_come_as_json_or_as_text(given):
    value = FACTORS.parse(given)
    assert value == 10
    assert isinstance(value, int)


@pytest.mark.parametrize("given", [0, 101, 1.5, "nan", "ten", True, None, [10]])
def test_any_other_value_is_refused_with_the_range(given):
    with pytest.raises(MethodError, match="a whole number from 1 to 100"):
        FACTORS.parse(given)
