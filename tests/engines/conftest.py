import pytest

from physics_assets.engines.worker import Workers


@pytest.fixture(scope="session")
def workers():
    pool = Workers()
    yield pool
    pool.close()
