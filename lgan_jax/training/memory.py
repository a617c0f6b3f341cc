"""Estimates, from shapes alone, how many members fit in memory."""

import math
from typing import Any

import jax
import psutil

from lgan_jax.errors import UserError
from lgan_jax.learners.parts import count_parts
from lgan_jax.training.member import Member
from lgan_jax.training.program import stack_traced

_GIB = 1 << 30


def members_that_fit(member: Member) -> int:
    """At least one: a configuration that cannot fit is refused."""
    needed, available = estimate_bytes(member), available_bytes()
    if needed > available:
        raise UserError(
            f"This configuration needs about {needed / _GIB:,.1f} GiB, but the devices have "
            f"{available / _GIB:,.1f} GiB. Lower num_envs, rollout, batch_size or replay_size, "
            "or choose a smaller network."
        )
    return max(1, available // 2 // needed)  # The estimate is rough, so a sweep leaves room.


def estimate_bytes(member: Member) -> int:
    config, task, network = member.config, member.task, member.network
    traced = {name: values[0] for name, values in stack_traced([config]).items()}
    state = jax.eval_shape(member.init, traced)
    params = state.learner.params
    view = jax.eval_shape(jax.vmap(task.view), state.episodes.state)

    def backward_pass(batch: int) -> int:
        views = jax.tree.map(lambda x: jax.ShapeDtypeStruct((batch, *x.shape[1:]), x.dtype), view)

        def kept(params: Any, views: Any) -> Any:
            return jax.vjp(lambda params: network.assess(network.prepare(params), views), params)

        return _bytes(jax.eval_shape(kept, params, views))

    dqn = config.algo == "dqn"
    stored_views = config.plies_per_round + 2 * dqn * config.steps_per_round * config.batch_size
    plies = config.plies_per_round
    at_once = min(plies, plies // count_parts(plies, 1, network) * jax.device_count())
    return (
        2 * _bytes(state)  # A checkpoint holds a copy while it is written.
        + 2 * _bytes(params)
        + stored_views * _bytes(view) // config.num_envs
        + (0 if dqn else 4 * plies * task.game.num_actions)  # A2C keeps its scores.
        + 2 * backward_pass(max(config.batch_size, config.num_envs) if dqn else at_once)
    )


def available_bytes() -> int:
    """On all devices together."""
    statistics = jax.local_devices()[0].memory_stats()
    if statistics and "bytes_limit" in statistics:
        return statistics["bytes_limit"] * jax.device_count()
    return psutil.virtual_memory().total * jax.process_count()


def _bytes(tree: Any) -> int:
    return sum(math.prod(x.shape) * x.dtype.itemsize for x in jax.tree.leaves(tree))
