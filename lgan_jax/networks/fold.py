"""LGAN's attention, rearranged so that no tensor has both a batch and a `d_model` axis.

A key is linear in `[s_j; position_j]`, so a head's score for action `a` and feature `j` is
`slope[a] * s_j + offset[a, j]`, where slope and offset depend on the parameters alone. A feature
that is off adds nothing, so for boolean features attention is one `[actions, features]` table.
"""

import functools
import math
from collections.abc import Iterable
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
    features, actions = len(weights.positions), len(weights.embeddings)
    count = min(features, math.ceil(len(queries) * features * actions / _BLOCK_ELEMENTS))
    if count == 1:
        return Folded(weights, queries, attention(weights, queries, 1.0))

    @jax.checkpoint  # Or the gradient would keep a table for each head.
    def rows(positions: Array) -> Array:
        return attention(weights._replace(positions=positions), queries, 1.0)

    padded = jnp.pad(weights.positions, ((0, -features % count), (0, 0)))
    blocks = jax.lax.map(rows, padded.reshape(count, -1, padded.shape[1]))
    return Folded(weights, queries, blocks.reshape(-1, actions)[:features])


def project(weights: Weights, embeddings: Array) -> Queries:
    """Pulls embeddings `[actions, d_model]` back through the key projection."""
    heads = len(weights.head_weights)
    projections = jnp.hsplit(weights.key_projection / math.sqrt(embeddings.shape[1]), heads)
    return [
        projection @ own.T
        for projection, own in zip(projections, jnp.hsplit(embeddings, heads), strict=True)
    ]


def attention(weights: Weights, queries: Queries, values: Array | float) -> Array:
    """The attention `[features, actions]` on features whose values broadcast to that."""
    heads = (head[0] * values + matmul(weights.positions, head[1:]) for head in queries)
    return _combine(weights, heads)


def evidence(folded: Folded, states: Array, real: tuple[int, ...], product: Product) -> Array:
    """The paper's z before its ReLU, gate and epsilon, `[batch, actions]`.

    Args:
      folded: From `fold`.
      states: `[batch, features]`.
      real: The features that can be other than 0 or 1. Only these need attention for each state.
      product: Multiplies whole states by the table.
    """
    if not real:
        return product(states, folded.table)
    weights, queries, table = folded
    columns = np.array(real)

    @jax.checkpoint
    def term(values: Array, offsets: list[Array]) -> Array:
        inputs = jnp.column_stack([values, jnp.ones_like(values)])
        lines = (jnp.stack([head[0], row]) for head, row in zip(queries, offsets, strict=True))
        return values[:, None] * _combine(weights, (matmul(inputs, line) for line in lines))

    total = jnp.zeros((len(states), table.shape[1]))
    if len(real) < len(table):
        total = matmul(jnp.where(np.isin(np.arange(len(table)), real), 0.0, states), table)
    # A feature at a time, which keeps every array `[batch, actions]`.
    each = states[:, columns].T, [weights.positions[columns] @ head[1:] for head in queries]
    return jax.lax.scan(lambda total, one: (total + term(*one), None), total, each)[0]


def evidence_for(weights: Weights, states: Array, actions: Array, real: tuple[int, ...]) -> Array:
    """`evidence` for one action in each state, `[batch]`, from as few rows as will do."""
    if not real and len(actions) >= len(weights.embeddings):
        return by_column(states, fold(weights).table, actions)
    queries = project(weights, weights.embeddings[actions])
    return (attention(weights, queries, states.T) * states.T).sum(axis=0)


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


def _combine(weights: Weights, heads: Iterable[Array]) -> Array:
    shares = zip(weights.head_weights, heads, strict=True)
    return functools.reduce(jnp.add, (share * jax.nn.relu(head) for share, head in shares))
