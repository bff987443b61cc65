"""Generators, and taking control of those that a user's code may draw from."""

import random
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.random import BitGenerator, Generator, RandomState

from ..table import check_count

GLOBAL_GENERATORS = tuple(module.random.__self__ for module in (np.random, random))
GENERATOR_TYPES = (BitGenerator, RandomState, random.Random)

ONE_THREAD = threading.RLock()  # held while the global generators are in use


def generator(seed: int | Generator | None) -> Generator:
    """Return a generator on SFC64, numpy's fastest bit generator, or the one given."""
    if isinstance(seed, Generator):
        return seed
    return Generator(np.random.SFC64(None if seed is None else check_count(seed, "seed", 0)))


def reseed(seed: int, purpose: int, held: Sequence[Any] = ()) -> None:
    """Start the global generators, and any others, each on a stream of its own."""
    for place, each in enumerate((*GLOBAL_GENERATORS, *held)):
        words = [seed % 2**32, seed >> 32, purpose, place]
        if isinstance(each, BitGenerator):
            each.__setstate__(type(each)(words).__getstate__())  # type: ignore[attr-defined]
        else:
            each.seed(words if isinstance(each, RandomState) else str(words))


@contextmanager
def borrowed(held: Sequence[Any] = ()) -> Iterator[None]:
    """Keep other threads off the global generators and these, and put their states back after."""
    with ONE_THREAD:
        generators = (*GLOBAL_GENERATORS, *held)
        states = [each.__reduce__()[2] for each in generators]
        try:
            yield
        finally:
            for each, state in zip(generators, states, strict=True):
                each.__setstate__(state)
