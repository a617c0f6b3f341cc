"""A product with a board's features that skips the planes which the others imply."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from lgan_jax.games.features import Features
from lgan_jax.networks.matmul import Product, matmul


def feature_product(features: Features) -> Product:
    """Equals `matmul`, up to rounding, for inputs `[batch, size]` that the features can take.

    An empty plane is one minus the planes of pieces, and a uniform plane is a single bit. Their
    weights move to the features that remain, which leaves Go half of its multiplications.
    """
    # An accelerator multiplies at a precision too low to subtract weights safely.
    if not features.grid or not features.piece_planes or jax.default_backend() != "cpu":
        return matmul
    planes, rows, cols = features.grid
    edges = rows * cols * np.arange(1, planes + 1)

    def product(inputs: Array, weights: Array) -> Array:
        blocks = jnp.vsplit(weights, edges)
        empty = blocks[features.piece_planes]

        def shorten(plane: int, bits: Array, own: Array) -> tuple[Array, Array]:
            if plane < features.piece_planes:
                return bits, own - empty
            if plane == features.piece_planes:
                return jnp.ones_like(bits[:, :1]), own.sum(axis=0, keepdims=True)
            if plane in features.uniform_planes:
                return bits[:, :1], own.sum(axis=0, keepdims=True)
            return bits, own

        left, right = zip(
            *map(shorten, range(planes + 1), jnp.hsplit(inputs, edges), blocks), strict=True
        )
        return matmul(jnp.hstack(left), jnp.vstack(right))

    return product
