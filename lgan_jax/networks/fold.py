"""LGAN's attention, rearranged so that no tensor has both a batch and a `d_model` axis.

A key is linear in `[s_j; position_j]`, so a head's score for action `a` and feature `j` is
`slope[a] * s_j + offset[a, j]`, where slope and offset depend on the parameters alone. A feature
that is off adds nothing, so for boolean features attention is one `[actions, features]` table.
"""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from lgan_jax.networks.matmul import Product, by_column, matmul

_BLOCK_ELEMENTS = 1 << 23
# For each head, in the keys' input space: `[1 + d_pos, actions]`. Stacked, they would cost XLA
# transposes, and a slow reduction over the heads.
Queries = list[Array]


class Weights(NamedTuple):
    """The paper's parameters."""

    embeddings: Array  # E, [actions, d_model]
    key_projection: Array  # W_k transposed, [1 + d_pos, d_model]
    positions: Array  # phi, [features, d_pos]
    head_weights: Array  # [heads], summing to 1


class Folded(NamedTuple):
    weights: Weights
    queries: Queries
    table: Array  # The attention on each boolean feature that is on, [features, actions].


def fold(weights: Weights) -> Folded:
    queries = project(weights, weights.embeddings)
    table = _in_blocks(
        lambda block: attention(weights, block, 1.0),
        queries,
        cost=len(weights.head_weights) * len(weights.positions),
    )
    return Folded(weights, queries, table)


def project(weights: Weights, embeddings: Array) -> Queries:
    """Pulls embeddings `[actions, d_model]` back through the key projection."""
    heads = len(weights.head_weights)
    projections = jnp.hsplit(weights.key_projection / math.sqrt(embeddings.shape[1]), heads)
    return [
        projection @ own.T
        for projection, own in zip(projections, jnp.hsplit(embeddings, heads), strict=True)
    ]


def attention(weights: Weights, queries: Queries, values: Array | float) -> Array:
    """The attention `[..., features, actions]` on features whose values broadcast to that."""
    heads = (
        share * jax.nn.relu(head[0] * values + weights.positions @ head[1:])
        for share, head in zip(weights.head_weights, queries, strict=True)
    )
    return functools.reduce(jnp.add, heads)


def evidence(folded: Folded, states: Array, real: tuple[int, ...], product: Product) -> Array:
    """The paper's z before its gate and epsilon, `[batch, actions]`.

    Args:
      folded: From `fold`.
      states: `[batch, features]`.
      real: The features that can be other than 0 or 1. Only these need attention for each state.
      product: Multiplies whole states by the table.
    """
    if not real:
        total = product(states, folded.table)
        # Only rounding can make it negative, and this ReLU's derivative needs no forward pass.
        return total + jax.lax.stop_gradient(jax.nn.relu(-total))
    columns = np.array(real)
    values = states[:, columns, None]
    weights = folded.weights._replace(positions=folded.weights.positions[columns])
    total = _in_blocks(
        lambda block: (attention(weights, block, values) * values).sum(axis=1),
        folded.queries,
        cost=len(weights.head_weights) * values.size,
    )
    if len(real) < states.shape[1]:
        total += matmul(states.at[:, columns].set(0), folded.table)
    return jax.nn.relu(total)


def evidence_for(weights: Weights, states: Array, actions: Array, real: tuple[int, ...]) -> Array:
    """`evidence` for one action in each state, `[batch]`, from as few rows as will do."""
    if not real and len(actions) >= len(weights.embeddings):
        return by_column(states, fold(weights).table, actions)
    queries = project(weights, weights.embeddings[actions])
    return jax.nn.relu((attention(weights, queries, states.T) * states.T).sum(axis=0))


def contributions(folded: Folded, state: Array, real: tuple[int, ...]) -> Array:
    """The terms that `evidence` sums for one state, `[actions, features]`."""
    rows = folded.table.T
    if real:
        exact = attention(folded.weights, folded.queries, state[:, None]).T
        rows = jnp.where(np.isin(np.arange(len(state)), real), exact, rows)
    return rows * state


def value(weights: Weights, states: Array, w1: Array, w2: Array) -> Array:
    """The paper's critic, `[batch]`."""
    along_w1 = weights.key_projection @ w1
    return jax.nn.relu(along_w1[0] * states + weights.positions @ along_w1[1:]) @ w2


def _in_blocks(function: Callable[[Queries], Array], queries: Queries, cost: int) -> Array:
    """`function(queries)`, a few actions at a time if `cost` elements each would be too many."""
    block = max(1, _BLOCK_ELEMENTS // cost)
    if block >= queries[0].shape[1]:
        return function(queries)

    @jax.checkpoint
    def column(query: list[Array]) -> Array:
        return function([head[:, None] for head in query])[:, 0]

    columns = jax.lax.map(column, [head.T for head in queries], batch_size=block)
    # Without the barrier, XLA would transpose again at each use.
    return jax.lax.optimization_barrier(columns.T)
