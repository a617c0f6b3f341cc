"""Matrix products, laid out for XLA's fast kernels."""

import functools
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

Product = Callable[[Array, Array], Array]  # Anything that can stand in for `matmul`.
_FUSED_TERMS = 2  # So few are quicker written out, since XLA then fuses them with what follows.


@jax.custom_vjp
def matmul(inputs: Array, weights: Array) -> Array:
    """`inputs [batch, n] @ weights [n, m]`.

    The weights' gradient contracts the leading axes of two matrices. On a CPU, XLA does that
    several times slower than a plain product, so the inputs are transposed first.
    """
    if len(weights) <= _FUSED_TERMS:
        return functools.reduce(jnp.add, map(jnp.outer, inputs.T, weights))
    return inputs @ weights


def _backward(saved: tuple[Array, Array], cotangent: Array) -> tuple[Array, Array]:
    inputs, weights = saved
    transposed = jax.lax.optimization_barrier(inputs.T)
    return cotangent @ weights.T, transposed @ cotangent


matmul.defvjp(lambda inputs, weights: (matmul(inputs, weights), (inputs, weights)), _backward)


def by_column(inputs: Array, weights: Array, columns: Array) -> Array:
    """One entry from each row of `inputs @ weights`, `[batch]`."""
    rows = jax.lax.optimization_barrier(weights.T)
    return (inputs * rows[columns]).sum(axis=-1)


def convolve(images: Array, kernel: Array) -> Array:
    """`[batch, rows, cols, n]` by `[size, size, n, m]`, padded to keep its shape.

    In a loop on a CPU, XLA's gradient of a kernel is about ten times slower than a matrix product.
    """
    if jax.default_backend() != "cpu":
        layout = ("NHWC", "HWIO", "NHWC")
        return jax.lax.conv_general_dilated(images, kernel, (1, 1), "SAME", None, None, layout)
    batch, rows, cols, _ = images.shape
    margin = (len(kernel) // 2,) * 2
    padded = jnp.pad(images, ((0, 0), margin, margin, (0, 0)))
    patches = jnp.concatenate(
        [padded[:, i : i + rows, j : j + cols] for i, j in np.ndindex(kernel.shape[:2])], axis=-1
    )
    flat = patches.reshape(batch * rows * cols, -1)
    return matmul(flat, kernel.reshape(-1, kernel.shape[-1])).reshape(batch, rows, cols, -1)
