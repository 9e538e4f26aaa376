import pytest

import fairness_core


@pytest.mark.parametrize("name", fairness_core.__all__)
def test_each_public_name_can_be_imported(name):
    assert getattr(fairness_core, name).__name__ == name
