"""The behavioural suite reaches a store only through `new_location`. That runs it on each kind."""

from contextlib import ExitStack, closing

import pytest

from kbqa.store import open_store

from .graphs import batches
from .relay import Relay


@pytest.fixture
def examples(new_location):
    """Scales a property's number of examples, since a write to a cluster takes several times as long."""
    return lambda usual: max(2, usual // 6) if "://" in new_location() else usual


@pytest.fixture
def location(new_cluster_location):
    return new_cluster_location()


@pytest.fixture
def relay(location):
    with Relay(location) as relay:
        yield relay


@pytest.fixture
def store(new_location):
    with closing(open_store(new_location())) as store:
        yield store


@pytest.fixture(scope="module")
def graph_of(new_location):
    """Loads triples into a new store, and gives a snapshot of it."""
    with ExitStack() as stack:

        def load(triples, **options):
            store = stack.enter_context(closing(open_store(new_location())))
            store.write(batches(triples), **options)
            return stack.enter_context(store.snapshot())

        yield load
