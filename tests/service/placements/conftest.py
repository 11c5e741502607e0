import pytest

from tests.support import planted


@pytest.fixture
def shop(api):
    """The planted store, with a version that costs nothing to train."""
    planted.load(api).train("popular")
    return api
