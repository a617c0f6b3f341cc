"""A ring of plies for each env. Each is stored once, with its booleans packed into bits."""

import dataclasses
import functools
import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from lgan_jax.config import Config
from lgan_jax.learners.learner import Ply
from lgan_jax.learners.returns import credit
from lgan_jax.task import Task, View

DEFAULT_PLIES = 1_000_000
DEFAULT_BYTES = 256 << 20
_DRAWS_FOR_EACH_SEAT = 4


class Stored(NamedTuple):
    """Plies as `[envs, slots, ...]`, so that a ply lies beside its successors."""

    bits: Array  # The boolean features.
    reals: Array  # The others.
    legal: Array
    seat: Array
    action: Array
    rewards: Array
    terminated: Array
    truncated: Array


class Transition(NamedTuple):
    """The target for `action` is `reward + factor * value(next_view)`, where `usable`."""

    view: View
    action: Array
    reward: Array
    factor: Array  # The discount; negative if the opponent moves next, and 0 at the end of a game.
    next_view: View
    usable: Array


class _Lookahead(NamedTuple):
    distance: Array
    reward: Array
    factor: Array


@dataclasses.dataclass(frozen=True)
class Replay:
    config: Config
    task: Task
    negamax: bool

    @property
    def bytes_per_ply(self) -> int:
        shapes = jax.eval_shape(lambda: self._zeros(()))
        return sum(leaf.size * leaf.dtype.itemsize for leaf in shapes)

    @property
    def seats(self) -> int:
        """How many seats take the rows of a batch in turn. With 1, a row is any seat's."""
        seats = self.task.game.num_players
        return seats if self.config.per_seat and self.config.batch_size % seats == 0 else 1

    @property
    def groups(self) -> int:
        """Each equal part of a batch comes from its own group of envs, so devices can share."""
        return math.gcd(self.config.batch_size // self.seats, self.config.num_envs)

    def init(self) -> Stored:
        size = self.config.replay_size or min(DEFAULT_PLIES, DEFAULT_BYTES // self.bytes_per_ply)
        rounds = max(2, math.ceil(size / self.config.plies_per_round))
        return self._zeros((self.config.num_envs, rounds * self.config.rollout))

    def add(self, ring: Stored, plies: Ply, round: Array) -> Stored:
        start = round % self._rounds(ring) * self.config.rollout
        return jax.tree.map(
            lambda old, new: jax.lax.dynamic_update_slice_in_dim(old, new.swapaxes(0, 1), start, 1),
            ring,
            self._pack(plies),
        )

    def sample(
        self, ring: Stored, round: Array, keys: Array, count: int, discount: Array
    ) -> Transition:
        """Transitions `[count, batch]`, uniform over the rounds so far, this one included.

        `keys` has one for each group of envs in `ring`.
        """
        config = self.config
        slots = ring.action.shape[1]
        head = (round % self._rounds(ring) + 1) * config.rollout
        filled = jnp.minimum(round + 1, self._rounds(ring)) * config.rollout
        rows, group_size = config.batch_size // self.groups, config.num_envs // self.groups
        draws = _DRAWS_FOR_EACH_SEAT * self.seats if self.seats > 1 else 1
        words = jax.vmap(lambda key: jax.random.bits(key, (count, rows, 1 + draws)), 0, 1)(keys)

        def draw(row: Array, words: Array) -> Transition:
            """The first draw that is of the row's seat. If there is none, the row is unused."""
            env = row // rows * group_size + jnp.int32(words[0] % group_size)
            ages = jnp.int32(words[1:] % jnp.uint32(filled))
            fits = ring.seat[env, (head - 1 - ages) % slots] % self.seats == row % self.seats
            age = ages[fits.argmax()] if draws > 1 else ages[0]
            found = self._transition(ring, (head - 1 - age) % slots, env, age, discount)
            return found._replace(usable=found.usable & fits.any())

        batch = functools.partial(jax.vmap(draw), jnp.arange(len(keys) * rows))
        return jax.vmap(batch)(words.reshape(count, -1, 1 + draws))

    def _transition(
        self, ring: Stored, slot: Array, env: Array, age: Array, discount: Array
    ) -> Transition:
        """Walks on from one ply for `n_step` decisions of its stream, or as many as there are."""

        def at(distance: Array | int) -> Stored:
            return jax.tree.map(lambda x: x[env, (slot + distance) % x.shape[1]], ring)

        first = at(0)
        own = credit(first.seat, first.rewards, self.negamax)

        def advance(carry: tuple) -> tuple:
            walking, walked, decisions, found = carry
            ply, following = at(walked.distance), at(walked.distance + 1)
            rewards = credit(ply.seat, ply.rewards, self.negamax).rewards
            arrival = credit(following.seat, following.rewards, self.negamax)
            goes_on = walking & ~ply.terminated & (walked.distance < age)
            decides = goes_on & (arrival.deciding & own.deciding).any()
            walked = _Lookahead(
                distance=walked.distance + 1,
                reward=walked.reward + walked.factor * rewards.sum(where=own.deciding),
                factor=walked.factor * jnp.where(decides, discount, 1.0),
            )
            here = walked._replace(factor=jnp.where(decides, walked.factor * arrival.sign, 0.0))
            arrived = decides | walking & ply.terminated
            found = jax.tree.map(lambda *x: jnp.where(arrived, *x), here, found)
            decisions += decides
            walking = goes_on & ~following.truncated & (decisions < self.config.n_step)
            return walking, walked, decisions, found

        start = _Lookahead(jnp.int32(0), jnp.float32(0), own.sign)
        carry = (~first.truncated, start, jnp.int32(0), start)
        if self.negamax or self.task.game.num_players == 1:
            # Every ply decides. With a fixed count, devices need not agree on when to stop.
            found = jax.lax.fori_loop(0, self.config.n_step, lambda _, x: advance(x), carry)[-1]
        else:
            found = jax.lax.while_loop(lambda carry: carry[0], advance, carry)[-1]
        # After the end of a game any real view will do, since its factor is 0.
        after = at(jnp.where(found.factor == 0, 0, found.distance))
        return Transition(
            self._unpack(first),
            first.action,
            found.reward,
            found.factor,
            self._unpack(after),
            found.distance > 0,
        )

    def _rounds(self, ring: Stored) -> int:
        return ring.action.shape[1] // self.config.rollout

    def _zeros(self, shape: tuple[int, ...]) -> Stored:
        game = self.task.game
        features, legal, rewards = (
            jnp.zeros((*shape, size))
            for size in (self.task.features.size, game.num_actions, game.num_players)
        )
        no, zero = jnp.zeros(shape, bool), jnp.zeros(shape, jnp.int32)
        packed = jax.eval_shape(self._pack, Ply(View(features, legal, zero), zero, rewards, no, no))
        return jax.tree.map(jnp.zeros_like, packed)

    def _pack(self, plies: Ply) -> Stored:
        features, legal, seat = plies.view
        return Stored(
            bits=jnp.packbits(features != 0, axis=-1),
            reals=features[..., np.array(self.task.features.real, int)].astype(jnp.float32),
            legal=jnp.packbits(legal != 0, axis=-1),
            seat=seat.astype(jnp.int8),
            action=plies.action,
            rewards=plies.rewards,
            terminated=plies.terminated,
            truncated=plies.truncated,
        )

    def _unpack(self, ply: Stored) -> View:
        described = self.task.features
        features = _unpack_bits(ply.bits, described.size)
        if described.real:
            features = features.astype(jnp.float32).at[np.array(described.real)].set(ply.reals)
        legal = _unpack_bits(ply.legal, self.task.game.num_actions)
        return View(features, legal, ply.seat.astype(jnp.int32))


def _unpack_bits(packed: Array, count: int) -> Array:
    """As `jnp.unpackbits`, which XLA does not vectorise."""
    masks = np.resize(np.uint8(128) >> np.arange(8, dtype=np.uint8), count)
    return jnp.repeat(packed, 8)[:count] & masks != 0
