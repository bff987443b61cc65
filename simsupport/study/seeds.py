"""Seeds are hashes of what is being drawn, so nothing else in a study can change them."""

import hashlib
from typing import Any

import numpy as np

from ..models.scenario import Scenario
from ..table import Array


def chunk_size(scenario: Scenario, n: int, sampler: str) -> int:
    """Return the number of replicates in a chunk, which depends on the cell alone."""
    if sampler == "reduced":
        return max(1, min(1000, 10**8 // (n + 2 * scenario.p + scenario.s**2)))
    return max(1, min(10, 2 * 10**7 // (n * scenario.p)))


def data_seed(seed: int, scenario: Scenario, n: int, replicate: int) -> int:
    """Return the seed with which ``scenario.sample(n, seed)`` draws this full replicate."""
    return digest(seed, scenario.design.name, scenario.p, n, replicate)


def stream_seed(seed: int, scenario: Scenario, n: int, start: int) -> int:
    """Return the seed of a reduced chunk; a link is known by its values, since names repeat."""
    link = [f"{value:.6g}" for value in scenario.signal(np.linspace(-3, 3, 8))]
    outcome = link, scenario.noise.name, scenario.binary
    return digest(seed, scenario.design.name, scenario.p, scenario.s, outcome, n, start)


def seeds_of(seed: int, scenario: Scenario, n: int, sampler: str, replicates: int) -> Array:
    """Return the seed of each replicate of a cell."""
    if sampler == "full":
        return np.fromiter((data_seed(seed, scenario, n, i) for i in range(replicates)), np.int64)
    size = chunk_size(scenario, n, sampler)
    starts = range(0, replicates, size)
    return np.repeat([stream_seed(seed, scenario, n, start) for start in starts], size)[:replicates]


def digest(*parts: Any) -> int:
    """Hash to 48 bits, which a float column of a table holds exactly."""
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:6])


def sketch(*arrays: Any) -> int:
    """Hash numbers by their weighted sums to eight digits, so that rounding seldom shows."""
    flat = [np.nan_to_num(np.ravel(each).astype(float), False, 0.5, 0.25, -0.25) for each in arrays]
    return digest([f"{each @ np.cos(np.arange(len(each))):.8g}" for each in flat])
