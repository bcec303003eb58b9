"""Random numbers inside kernels (SplitMix64). A NumPy generator as an argument is slow to compile and to pass."""

import math

import numpy as np

from uav_planner.arrays import Array
from uav_planner.kernels.jit import inner


def new_stream(rng: np.random.Generator) -> Array:
    """The state of a stream, seeded from `rng`."""
    return rng.integers(2**63, size=1, dtype=np.uint64)


@inner
def uniform(stream: Array) -> float:
    """In [0, 1)."""
    bits = stream[0] = stream[0] + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@inner
def below(stream: Array, count: int) -> int:
    return int(uniform(stream) * count)


@inner
def log_uniform(stream: Array, low: float, high: float) -> float:
    return low * math.exp(uniform(stream) * math.log(high / low))
