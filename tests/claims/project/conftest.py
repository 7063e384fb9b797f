import pytest

from tests.claims.review.office import Office


@pytest.fixture
def office(tmp_path):
    return Office(tmp_path)
