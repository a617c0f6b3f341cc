"""One member's training as pure functions: its first state, and one round."""

import dataclasses
import enum
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from lgan_jax.config import Config
from lgan_jax.learners import sharing
from lgan_jax.learners.a2c import a2c
from lgan_jax.learners.dqn import dqn
from lgan_jax.learners.learner import Clock, Learner, LearnerState, Metrics, Traced
from lgan_jax.learners.parts import count_parts, in_parts
from lgan_jax.learners.replay import Replay
from lgan_jax.networks.network import Network
from lgan_jax.task import Task
from lgan_jax.training import selfplay


class Status(enum.IntEnum):
    HEALTHY = 0
    DIVERGED = 1
    DEAD_END = 2


class MemberState(NamedTuple):
    """All that training carries. Keys are not here: they follow from the seed and the round."""

    learner: LearnerState
    episodes: selfplay.Episode
    status: Array  # The first `Status` that was not healthy.


@dataclasses.dataclass(frozen=True)
class Member:
    config: Config
    task: Task
    network: Network

    @property
    def learner(self) -> Learner:
        return {"a2c": a2c, "dqn": dqn}[self.config.algo](self.config, self.task, self.network)

    @property
    def shares(self) -> int:
        """Any number of devices that divides this can share the envs."""
        if self.config.algo == "dqn":
            return Replay(self.config, self.task, negamax=False).groups
        return self.config.num_envs

    def init(self, traced: Traced) -> MemberState:
        network_key, env_key, _ = _keys(traced)
        env_keys = jax.random.split(env_key, self.config.num_envs)
        return MemberState(
            learner=self.learner.init(self.network.init(network_key), traced),
            episodes=jax.vmap(lambda key: selfplay.begin(self.task, key))(env_keys),
            status=jnp.int32(Status.HEALTHY),
        )

    def play_round(
        self, state: MemberState, traced: Traced, round: Array
    ) -> tuple[MemberState, Metrics]:
        """One rollout in this device's envs, and the learning that follows it."""
        config, learner = self.config, self.learner
        clock = Clock(round, round * (config.plies_per_round / config.schedule_steps))
        play_key, learn_key = jax.random.split(jax.random.fold_in(_keys(traced)[2], round))
        env_keys = sharing.own_keys(play_key, config.num_envs)
        actor = in_parts(
            learner.actor(state.learner.params, traced, clock),
            count_parts(len(env_keys), 1, self.network),
        )
        episodes, rollout, tallies = selfplay.roll_out(
            self.task, state.episodes, actor, env_keys, config.rollout
        )
        learned, metrics = learner.learn(state.learner, rollout, traced, clock, learn_key)

        stuck = jax.vmap(self.task.dead_end)(episodes.state).any()
        diverged = ~jnp.isfinite(metrics["loss"] + metrics["grad_norm"])
        stuck, metrics, tallies = sharing.gather((stuck, metrics, tallies))
        status = jnp.select(
            [state.status != Status.HEALTHY, stuck.any(), diverged],
            [state.status, jnp.int32(Status.DEAD_END), jnp.int32(Status.DIVERGED)],
        )
        # Of the learner's metrics, only the maxima differ between devices.
        metrics = {name: values.max() for name, values in metrics.items()}
        metrics |= {name: values.sum() for name, values in tallies.items()}
        return MemberState(learned, episodes, status), metrics


def _keys(traced: Traced) -> Array:
    return jax.random.split(jax.random.key(traced["seed"]), 3)
