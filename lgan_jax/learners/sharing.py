"""What passes between the devices that share one member's envs.

Each plays its own envs and keeps a copy of the parameters. Devices meet once for every array that
they exchange, which can cost more than a gradient, so these functions join small arrays into one.
"""

import jax
import jax.numpy as jnp
import optax
from jax import Array
from jax.flatten_util import ravel_pytree

from lgan_jax.learners.learner import Tree

ENVS = "envs"  # The axis of the mesh along which they lie.
_LARGE = 1 << 15  # Elements from which copying an array into another costs more than a meeting.


def own_keys(key: Array, total: int) -> Array:
    """This device's share of `total` keys, which are the same for any number of devices."""
    count = total // jax.lax.axis_size(ENVS)
    indices = jax.lax.axis_index(ENVS) * count + jnp.arange(count)
    return jax.vmap(jax.random.fold_in, (None, 0))(key, indices)


def mean(sums: Tree, count: Array) -> Tree:
    """The mean of all the devices' terms, of which this one has summed `count`."""
    leaves, structure = jax.tree.flatten((sums, count))
    if jax.lax.axis_size(ENVS) > 1:
        small, unflatten = ravel_pytree([leaf for leaf in leaves if leaf.size < _LARGE])
        joined = iter(unflatten(jax.lax.psum(small, ENVS)))
        leaves = [
            next(joined) if leaf.size < _LARGE else jax.lax.psum(leaf, ENVS) for leaf in leaves
        ]
    sums, count = jax.tree.unflatten(structure, leaves)
    return optax.tree.scale(1 / jnp.maximum(count, 1), sums)


def gather(tree: Tree) -> Tree:
    """Every device's tree, with a leading axis for the devices."""
    flat, unflatten = ravel_pytree(tree)
    return jax.vmap(unflatten)(jax.lax.all_gather(flat, ENVS))
