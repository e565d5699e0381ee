from contextlib import ExitStack

import pytest
from hypothesis import settings

from gistmark_models.scoring.loading import load_scorer
from tests.support.longformers import save_tiny_pair
from tests.support.stack import Stack

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def scorer():
    return load_scorer(device="cpu")


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    """`gistmark serve` as it comes, shared by the tests that do it no harm."""
    with Stack(tmp_path_factory.mktemp("stack")) as stack:
        yield stack.wait_until_serving()


@pytest.fixture(scope="session")
def tiny_longformers(tmp_path_factory):
    return save_tiny_pair(tmp_path_factory.mktemp("longformers"))


@pytest.fixture
def client(stack):
    return stack.client


@pytest.fixture
def new_stack(tmp_path):
    with ExitStack() as cleanup:
        yield lambda *options, **settings: cleanup.enter_context(
            Stack(tmp_path, *options, **settings)
        )


@pytest.fixture
def scripted_stack(new_stack):
    def start(**settings):
        stack = new_stack("--no-worker", **settings)
        stack.worker = stack.start_scripted_worker()
        return stack.wait_until_serving()

    return start
