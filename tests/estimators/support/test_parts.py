"""Each part of the selector earns its place: without it, the probabilities are further off."""

import pytest

from benchmarks.ablation import PARTS, with_and_without


@pytest.mark.parametrize("name", PARTS)
def test_the_probabilities_are_worse_without(name):
    (_, errors), (_, errors_without) = with_and_without(PARTS[name], PARTS[name].draws, seed=0)
    assert errors < 0.9 * errors_without
