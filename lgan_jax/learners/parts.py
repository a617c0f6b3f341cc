"""Cuts work into parts that a CPU's cache holds. An accelerator takes it whole."""

from collections.abc import Callable

import jax
import optax

from lgan_jax.learners.learner import Tree
from lgan_jax.networks.network import Network

_CACHED_ELEMENTS = 1 << 18
_FEWEST_ROWS = 256  # Each part reads all the weights, however few its rows.


def count_parts(items: int, rows_each: int, network: Network) -> int:
    """Into how many equal parts to cut `items`, each of which stands for that many views."""
    if jax.default_backend() != "cpu":
        return 1
    rows = max(_FEWEST_ROWS, _CACHED_ELEMENTS // network.row_size)
    most = min(items, max(1, items * rows_each // rows))
    return next(parts for parts in range(most, 0, -1) if items % parts == 0)


def in_parts(function: Callable[..., Tree], parts: int) -> Callable[..., Tree]:
    """An equal of a function that treats each row of its arguments by itself."""

    def piecewise(*batch: Tree) -> Tree:
        results = jax.lax.map(lambda part: function(*part), _cut(batch, parts))
        return jax.tree.map(lambda x: x.reshape(-1, *x.shape[2:]), results)

    return piecewise if parts > 1 else function


def sum_parts(function: Callable[[Tree], Tree], batch: Tree, parts: int) -> Tree:
    """`function(batch)`, for a function that sums over the rows."""
    if parts == 1:
        return function(batch)
    function, stacked = jax.jit(function), _cut(batch, parts)
    zeros = optax.tree.zeros_like(function.eval_shape(jax.tree.map(lambda x: x[0], stacked)))
    return jax.lax.scan(
        lambda total, part: (optax.tree.add(total, function(part)), None), zeros, stacked
    )[0]


def _cut(batch: Tree, parts: int) -> Tree:
    return jax.tree.map(lambda x: x.reshape(parts, len(x) // parts, *x.shape[1:]), batch)
