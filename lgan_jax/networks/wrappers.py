"""Networks made from networks: with a critic, dueling, and one for each seat."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from lgan_jax.networks.baselines import MLP
from lgan_jax.networks.network import Assessment, Network, Params, Prepared
from lgan_jax.task import View


def with_critic(actor: Network, critic: MLP, example: View) -> Network:
    """Adds a separate network for the value."""

    def init(key: Array) -> Params:
        actor_key, critic_key = jax.random.split(key)
        variables = critic.init(critic_key, example.features.astype(jnp.float32), example.legal)
        return {"actor": actor.init(actor_key), "critic": variables["params"]}

    def assess(prepared: Prepared, view: View) -> Assessment:
        features = view.features.astype(jnp.float32)
        value: Any = critic.apply({"params": prepared["critic"]}, features, view.legal)
        return actor.assess(prepared["actor"], view)._replace(value=value[:, 0])

    attribute = actor.attribute
    return Network(
        init=init,
        prepare=lambda params: {**params, "actor": actor.prepare(params["actor"])},
        assess=assess,
        has_critic=True,
        sharpness=actor.sharpness,
        attribute=attribute and (lambda prepared, view: attribute(prepared["actor"], view)),
    )


def dueling(network: Network) -> Network:
    """Q is the critic's value plus the network's outputs, centred over the legal actions."""

    def assess(prepared: Prepared, view: View) -> Assessment:
        plain = network.assess(prepared, view)
        centre = plain.outputs.mean(axis=-1, where=view.legal)
        return plain._replace(outputs=plain.outputs + (plain.value - centre)[:, None])

    return dataclasses.replace(network, assess=assess, shortcut=None)


def per_seat(network: Network, seats: int) -> Network:
    """A network for each seat."""

    def select(function: Callable[..., Any], each: list[Any], view: View, *rest: Array) -> Any:
        """All run on every view: gathering parameters would cost more."""

        def choose(*options: Array) -> Array:
            seat = jnp.expand_dims(view.seat, range(view.seat.ndim, options[0].ndim))
            return jax.lax.select_n(jnp.broadcast_to(seat, options[0].shape), *options)

        return jax.tree.map(choose, *(function(one, view, *rest) for one in each))

    def deal(function: Callable[..., Any], each: list[Any], *batch: Any) -> Any:
        """Each runs on its own rows."""

        def rows(seat: int) -> Any:
            return jax.tree.map(lambda x: x.reshape(-1, seats, *x.shape[1:])[:, seat], batch)

        results = (function(one, *rows(seat)) for seat, one in enumerate(each))
        return jax.tree.map(_interleave, *results)

    def combined(by_seat: Callable[..., Any]) -> Network:
        return dataclasses.replace(
            network,
            init=lambda key: [network.init(one) for one in jax.random.split(key, seats)],
            prepare=lambda each: [network.prepare(params) for params in each],
            assess=functools.partial(by_seat, network.assess),
            shortcut=functools.partial(by_seat, network.taken),
            attribute=network.attribute and functools.partial(select, network.attribute),
        )

    return dataclasses.replace(combined(select), in_turn=combined(deal))


def _interleave(*arrays: Array) -> Array:
    """Takes their rows in turn. As a select, because XLA would not vectorise what feeds a stack."""
    rows, *rest = arrays[0].shape
    shape = (rows, len(arrays), *rest)
    options = (jnp.broadcast_to(array[:, None], shape) for array in arrays)
    return jax.lax.select_n(jax.lax.broadcasted_iota(int, shape, 1), *options).reshape(-1, *rest)
