"""Draws an action from one uniform number, where `jax.random.categorical` needs one an action."""

import functools
import math

import jax.numpy as jnp
import numpy as np
from jax import Array

from lgan_jax.networks.network import pick

_FLAT_LIMIT = 16


def sample(odds: Array, uniform: Array) -> Array:
    """An index for each row of `odds [batch, n]`, in proportion to it. Never one with odds of 0."""
    count = odds.shape[-1]
    if count <= _FLAT_LIMIT:
        return _invert(odds, uniform)[0]
    # First a column, then a row in it: both scans are short.
    columns = 8 * math.ceil(math.sqrt(count) / 10)
    padded = jnp.pad(odds, ((0, 0), (0, -count % columns)))
    # Row by row, because XLA would fuse a reshape with whatever made the odds, into a slow loop.
    rows = jnp.hsplit(padded, padded.shape[1] // columns)
    column, leftover = _invert(functools.reduce(jnp.add, rows), uniform)
    cells = column[:, None] + np.arange(0, count, columns)
    row, _ = _invert(jnp.take_along_axis(padded, cells, 1, mode="clip"), leftover)
    return row * columns + column


def _invert(odds: Array, uniform: Array) -> tuple[Array, Array]:
    """The index in whose interval `uniform` falls, and how far along it, which is uniform again."""
    count = odds.shape[-1]
    before = jnp.matmul(odds, np.tri(count, k=-1, dtype=np.float32).T, precision="highest")
    target = uniform * odds.sum(axis=-1)
    # The last possible index that starts by the target, which holds however the sums round.
    reached = (odds > 0) & (before <= target[:, None])
    index = jnp.where(reached, np.arange(count, dtype=np.int32), 0).max(axis=-1)
    return index, (target - pick(before, index)) / pick(odds, index)
