"""Q-learning with replay, a target network and epsilon-greedy play."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array

from lgan_jax.config import Config
from lgan_jax.learners import sharing
from lgan_jax.learners.learner import Actor, Clock, Learner, LearnerState, Metrics, Rollout, Traced
from lgan_jax.learners.optimizer import Optimizer, anneal
from lgan_jax.learners.replay import Replay, Stored, Transition
from lgan_jax.learners.returns import uses_negamax
from lgan_jax.learners.sampling import sample
from lgan_jax.networks.network import Network, Params, Prepared
from lgan_jax.task import Task, View


class Memory(NamedTuple):
    target: Params
    replay: Stored


def dqn(config: Config, task: Task, network: Network) -> Learner:
    optimizer = Optimizer(config)
    replay = Replay(config, task, uses_negamax(config, task))
    online = network.in_turn if network.in_turn and replay.seats > 1 else network
    lagging = network if replay.negamax else online  # Only a seat's own turns stay in turn.

    def init(params: Params, traced: Traced) -> LearnerState:
        return optimizer.init(params, traced, Memory(params, replay.init()))

    def actor(params: Params, traced: Traced, clock: Clock) -> Actor:
        prepared = network.prepare(params)
        epsilon = _epsilon(traced, clock)

        def act(view: View, uniform: Array) -> tuple[Array, None]:
            q = network.apply(prepared, view)
            worse = q < q.max(axis=-1, keepdims=True)
            candidates = view.legal & ((uniform[:, 1:] < epsilon) | ~worse)
            return sample(candidates.astype(jnp.float32), uniform[:, 0]), None

        return act

    def loss(params: Params, target: Prepared, batch: Transition) -> tuple[Array, Array]:
        """Summed over the usable transitions, with the largest value that they lead to."""
        view_t = batch.next_view
        if config.naive:
            view_t = view_t._replace(legal=jnp.ones_like(view_t.legal))
        q_t = lagging.apply(target, view_t).max(axis=-1)
        q_tm1 = online.taken(params, batch.view, batch.action)
        errors = jnp.where(batch.usable, batch.reward + batch.factor * q_t - q_tm1, 0.0)
        return (errors**2).sum(), q_t.max(where=batch.usable, initial=-jnp.inf)

    def learn(
        state: LearnerState, rollout: Rollout, traced: Traced, clock: Clock, key: Array
    ) -> tuple[LearnerState, Metrics]:
        ring = replay.add(state.memory.replay, rollout.plies, clock.round)
        keys = sharing.own_keys(key, replay.groups)
        batches = replay.sample(ring, clock.round, keys, config.steps_per_round, traced["discount"])
        target = network.prepare(state.memory.target)
        rounds = clock.round + 1
        warm = rounds >= traced["warmup"] / config.plies_per_round

        def descend(state: LearnerState, batch: Transition) -> tuple[LearnerState, Metrics]:
            (error, max_q), grads = jax.value_and_grad(loss, has_aux=True)(
                state.params, target, batch
            )
            grads, error = sharing.mean((grads, error), batch.usable.sum())
            state, step = optimizer.step(state, grads, traced, clock, on=warm)
            return state, step | {"loss": error, "max_q": max_q / task.game.reward_scale}

        learned, each = jax.lax.scan(descend, state._replace(memory=None), batches)
        period = jnp.maximum(1, jnp.round(traced["target_period"] / config.plies_per_round))
        due = rounds % period.astype(jnp.int32) == 0
        memory = Memory(optax.tree.where(due, learned.params, state.memory.target), ring)
        metrics = {name: values.mean() for name, values in each.items()}
        metrics |= {"max_q": each["max_q"].max(), "epsilon": _epsilon(traced, clock)}
        return learned._replace(memory=memory), metrics

    return Learner(init, actor, learn)


def _epsilon(traced: Traced, clock: Clock) -> Array:
    progress = clock.progress / traced["epsilon_decay"]
    return anneal(traced["epsilon_start"], traced["epsilon_end"], progress)
