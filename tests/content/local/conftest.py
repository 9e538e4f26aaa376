import pytest

from fairness_core.content.local.pretrained import load_pretrained
from fairness_core.content.local.weights import DEFAULT_MODEL
from fairness_core.errors import InputError


def available(model):
    try:
        load_pretrained(model)
    except InputError as error:
        pytest.skip(str(error))
    return model


@pytest.fixture(scope="session")
def small_model():
    return available("sentence-transformers/all-MiniLM-L6-v2")


@pytest.fixture(scope="session")
def default_model():
    return available(DEFAULT_MODEL)
