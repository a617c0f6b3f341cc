"""Advantage actor-critic with GAE and an entropy bonus."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.lax import stop_gradient

from lgan_jax.config import Config
from lgan_jax.errors import UserError
from lgan_jax.learners import returns, sharing
from lgan_jax.learners.learner import Actor, Clock, Learner, LearnerState, Metrics, Rollout, Traced
from lgan_jax.learners.optimizer import Optimizer
from lgan_jax.learners.parts import count_parts, sum_parts
from lgan_jax.learners.sampling import sample
from lgan_jax.networks.network import Network, Params, Prepared, pick
from lgan_jax.task import Task, View


class _Lesson(NamedTuple):
    """Plies, `[batch, ...]`."""

    view: View
    action: Array
    scores: Array  # As the network gave them in play.
    target: Array
    usable: Array


def a2c(config: Config, task: Task, network: Network) -> Learner:
    optimizer = Optimizer(config)
    negamax = returns.uses_negamax(config, task)
    if not negamax and config.rollout < task.game.num_players:
        raise UserError(f"rollout ({config.rollout}) must give every player a turn.")

    def actor(params: Params, traced: Traced, clock: Clock) -> Actor:
        prepared = network.prepare(params)

        def act(view: View, uniform: Array) -> tuple[Array, tuple[Array, Array]]:
            _, scores, value = network.assess(prepared, view)
            return sample(network.odds(scores), uniform[:, 0]), (scores, value)

        return act

    def loss(prepared: Prepared, lesson: _Lesson, traced: Traced) -> tuple[Array, Metrics]:
        """Summed over the usable plies."""
        assessed = network.assess(prepared, lesson.view)
        advantage = lesson.target - assessed.value
        odds = network.odds(_already_known(lesson.scores, assessed.scores))
        log_probability, entropy = log_probability_and_entropy(odds, lesson.action)
        policy_loss, value_loss, entropy = (
            terms.sum(where=lesson.usable)
            for terms in (-stop_gradient(advantage) * log_probability, advantage**2, entropy)
        )
        total = policy_loss + traced["value_weight"] * value_loss - traced["entropy"] * entropy
        return total, {"loss": total, "value_loss": value_loss, "entropy": entropy}

    def learn(
        state: LearnerState, rollout: Rollout, traced: Traced, clock: Clock, key: Array
    ) -> tuple[LearnerState, Metrics]:
        prepared, pull_back = jax.vjp(network.prepare, state.params)
        scores, values = rollout.notes
        values = jnp.vstack([values, network.assess(prepared, rollout.last_view).value])
        targets, usable = _targets(rollout, values, traced, negamax)
        lesson = _Lesson(rollout.plies.view, rollout.plies.action, scores, targets, usable)
        slopes, losses = sum_parts(
            lambda part: jax.grad(loss, has_aux=True)(prepared, part, traced),
            jax.tree.map(lambda x: x.reshape(usable.size, *x.shape[2:]), lesson),
            count_parts(usable.size, 1, network),
        )
        grads, losses = sharing.mean((*pull_back(slopes), losses), usable.sum())
        state, step = optimizer.step(state, grads, traced, clock)
        return state, losses | step

    return Learner(optimizer.init, actor, learn)


def log_probability_and_entropy(odds: Array, actions: Array) -> tuple[Array, Array]:
    """Of the policy proportional to `odds [..., actions]`. Odds of 0 get no gradient."""
    fixed = stop_gradient(odds)
    total, chosen = fixed.sum(axis=-1, keepdims=True), pick(fixed, actions)[..., None]
    logs = jnp.log(jnp.where(fixed == 0, 1.0, fixed))
    mean_log = jnp.where(fixed == 0, 0.0, fixed * logs).sum(axis=-1, keepdims=True) / total
    is_chosen = jnp.arange(odds.shape[-1]) == actions[..., None]

    # The derivatives, written out, take one pass over the odds, where autodiff takes several.
    def with_slope(value: Array, slope: Array) -> Array:
        return _already_known(
            value[..., 0], (jnp.where(fixed == 0, 0.0, slope) * odds).sum(axis=-1)
        )

    return (
        with_slope(jnp.log(chosen / total), is_chosen / chosen - 1 / total),
        with_slope(jnp.log(total) - mean_log, (mean_log - logs) / total),
    )


def _targets(rollout: Rollout, values: Array, traced: Traced, negamax: bool) -> tuple[Array, Array]:
    """Lambda-returns `[time, envs]`, with the last view as one more cut."""
    plies = rollout.plies

    def extended(array: Array, fill: bool = False) -> Array:
        return jnp.concatenate([array, jnp.full_like(array[:1], fill)])

    seats = jnp.vstack([plies.view.seat, rollout.last_view.seat])
    targets, usable = jax.vmap(returns.lambda_returns, (1, 1, 1, 1, None, None), 1)(
        returns.credit(seats, extended(plies.rewards), negamax),
        values,
        extended(plies.terminated),
        extended(plies.truncated, True),
        traced["discount"],
        traced["gae_lambda"],
    )
    return targets[:-1], usable[:-1]


@jax.custom_jvp
def _already_known(known: Array, computed: Array) -> Array:
    """The value of `known` with the derivative of `computed`.

    The compiler drops whatever only the value of `computed` needed. LGAN's scores are linear in
    its table and known from acting, so learning needs no second forward pass.
    """
    return known


_already_known.defjvp(lambda primals, tangents: (primals[0], tangents[1]))
