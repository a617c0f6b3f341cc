"""One rollout in every env, for any game and any actor."""

import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from lgan_jax.learners.learner import Actor, Metrics, Ply, Rollout
from lgan_jax.task import Task, TaskState, View

TRACE_PLIES = 256


class Episode(NamedTuple):
    """The game under way in one env."""

    state: TaskState
    returns: Array  # Raw, [seats].
    trace: Array | None  # A ring of `action * seats + seat`, kept to explain a dead end.


def begin(task: Task, key: Array) -> Episode:
    trace = jnp.zeros(TRACE_PLIES, jnp.int32) if task.can_dead_end else None
    return Episode(task.init(key), jnp.zeros(task.game.num_players), trace)


def roll_out(
    task: Task, episodes: Episode, actor: Actor, keys: Array, length: int
) -> tuple[Episode, Rollout, Metrics]:
    """Plays `length` plies in each env, from its key. Also returns `tallies` summed over all."""

    def draw(key: Array) -> tuple[Array, ...]:
        action_key, step_key, start_key = jax.random.split(key, 3)
        uniform = jax.random.uniform(action_key, (length, 2))
        return uniform, jax.random.split(step_key, length), jax.random.split(start_key, length)

    views = jax.vmap(task.view)

    def one_ply(episodes: Episode, random: tuple[Array, ...]) -> tuple[Episode, tuple]:
        uniform, *keys = random
        view = views(episodes.state)
        actions, notes = actor(view, uniform)
        episodes, ply, tallies = jax.vmap(functools.partial(_move, task))(
            episodes, view, actions, *keys
        )
        return episodes, (ply, notes, tallies)

    episodes, (plies, notes, tallies) = jax.lax.scan(one_ply, episodes, jax.vmap(draw, 0, 1)(keys))
    totals = {name: values.sum() for name, values in tallies.items()}
    return episodes, Rollout(plies, notes, views(episodes.state)), totals


def _move(
    task: Task, episode: Episode, view: View, action: Array, step_key: Array, start_key: Array
) -> tuple[Episode, Ply, Metrics]:
    before = episode.state
    after = task.step(before, action, step_key)
    rewards = task.rewards(after)
    cut = before.env.truncated & ~before.env.terminated
    ply = Ply(view, action, rewards * task.game.reward_scale, after.env.terminated, cut)
    returns = episode.returns + rewards

    # An env at a dead end stays there, for the host to show.
    restart = (after.env.terminated | cut) & ~task.dead_end(after)
    fresh = task.init(start_key)
    state = jax.tree.map(lambda new, old: jnp.where(restart, new, old), fresh, after)
    trace = episode.trace
    if trace is not None:
        slot = before.env._step_count % TRACE_PLIES
        trace = trace.at[slot].set(action * task.game.num_players + view.seat)
    tallies = _tallies(task, before, after, returns, restart)
    return Episode(state, jnp.where(restart, 0.0, returns), trace), ply, tallies


def _tallies(
    task: Task, before: TaskState, after: TaskState, returns: Array, ended: Array
) -> Metrics:
    """`episode/` tallies are to be averaged over `episodes`, and `total/` ones only summed."""
    counters, earlier = task.counters(after), task.counters(before)
    per_episode = {"length": after.env._step_count, **counters}
    if len(returns) == 1:
        per_episode["return"] = returns[0]
    else:
        per_episode |= {f"return_seat{seat}": value for seat, value in enumerate(returns)}
    return {
        "episodes": jnp.float32(ended),
        **{f"episode/{name}": jnp.float32(ended * value) for name, value in per_episode.items()},
        **{f"total/{name}": jnp.float32(counters[name]) - earlier[name] for name in counters},
    }
