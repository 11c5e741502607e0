import pytest

from tests.support.clients import KEY
from tests.support.dashboard import Visitor


@pytest.fixture
def admin(api):
    visitor = Visitor(api.app)
    assert visitor.post("/sign-in", {"key": KEY}).status_code == 303
    return visitor
