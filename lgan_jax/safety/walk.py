"""A masked game beside the monitor of an invariant: the system that the checker explores."""

import dataclasses
from collections.abc import Iterator
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from lgan_jax.ppltl.atoms import Call, GameMonitor
from lgan_jax.ppltl.env import MaskedEnv, MaskedState
from lgan_jax.ppltl.mask import of_seat
from lgan_jax.safety import reachable
from lgan_jax.safety.reachable import Edges, Visit, as_bytes


class Node(NamedTuple):
    state: MaskedState
    memory: Array  # bool[seats, bits]: the invariant's, which reads every ply from each seat.
    violated: Array
    fell_back: Array


class Notes(NamedTuple):
    """What the checker learns from one state."""

    seat: Array
    violated: Array
    dead_end: Array
    fell_back: Array
    applies: Array  # bool[rules]: it governs an action that the game offers here.
    bites: Array  # bool[rules]: it also forbids that action.
    unmasked: Array  # The state's identity in a walk without the mask.
    features: Array  # Packed, and only where they describe a state in a few words.


@dataclasses.dataclass(frozen=True)
class Walk:
    """`env` has the mask as its one layer, or no layer for the shield's sake."""

    env: MaskedEnv
    invariant: GameMonitor

    def all_edges(self, max_states: int) -> Iterator[Edges]:
        start = jax.jit(self._start)(jax.random.key(0))
        return reachable.all_edges(start, self._expand, self._visit, max_states=max_states)

    def sampled_edges(self, episodes: int, seed: int) -> Iterator[Edges]:
        return reachable.sampled_edges(
            self._start, self._step, self._visit, episodes=episodes, key=jax.random.key(seed)
        )

    def _start(self, key: Array) -> Node:
        blank = jnp.zeros((self.env.num_players, self.invariant.num_bits), bool)
        return self._arrive(self.env.init(key), blank, jnp.int32(0))

    def _step(self, node: Node, action: Array, key: Array) -> Node:
        return self._follow(node, action, self.env.game.env.step(node.state.inner, action, key))

    def _expand(self, node: Node, action: Array) -> tuple[Node, Array]:
        inners, chances = reachable.outcomes(self.env.game, node.state.inner, action)
        if not self.env.layers:
            inners = reachable.without_time_limit(self.env.game, inners)
        return jax.vmap(lambda inner: self._follow(node, action, inner))(inners), chances

    def _follow(self, node: Node, action: Array, inner: object) -> Node:
        state = self.env.follow(node.state, action, inner)
        return self._arrive(state, node.memory, node.state.counters["fallbacks"])

    def _arrive(self, state: MaskedState, memory: Array, earlier_fallbacks: Array) -> Node:
        moment, seats = self.env.moment(state), jnp.arange(self.env.num_players)
        atoms = jax.vmap(lambda seat: self.invariant.read(moment, seat))(seats)
        memory, holds = jax.vmap(self.invariant.step)(memory, atoms)
        return Node(state, memory, ~holds.all(), state.counters["fallbacks"] > earlier_fallbacks)

    def _visit(self, node: Node) -> Visit:
        state, game, moment = node.state, self.env.game, self.env.moment(node.state)
        out_of_time = state.truncated | (state._step_count >= game.max_plies)
        actions = state.legal_action_mask & ~state.terminated & ~out_of_time
        unmasked = as_bytes((reachable.situation(game, state.inner), node.memory))
        if not self.env.layers:
            return Visit(unmasked, actions, node.violated)

        mask, watch = self.env.layers[0].mask, state.watches[0]
        governed = np.array([rule.actions for rule in mask.rules], np.float32)
        governed = governed.reshape(-1, *mask.fallback.shape).swapaxes(0, 1)
        offered = state.inner.legal_action_mask & ~state.inner.terminated & ~out_of_time
        # A product is many times quicker than `any` over rules by actions.
        applies = of_seat(jnp.matmul(governed, offered) > 0, moment.mover)
        features = game.features.read(state.inner) != 0 if game.features.groups else actions[:0]
        notes = Notes(
            seat=moment.mover,
            violated=node.violated,
            dead_end=state.dead_end,
            fell_back=node.fell_back,
            applies=applies,
            bites=applies & mask.broken_rules(watch),
            unmasked=unmasked,
            features=jnp.packbits(features),
        )
        # A lone player's last action has been read by now. Another player's is still to be.
        waiting = game.num_players > 1 and any(
            isinstance(atom, Call) and atom.function.endswith("did")
            for atom in (*mask.monitor.atoms, *self.invariant.atoms)
        )
        history = moment.last_actions if waiting else None
        identity = as_bytes((unmasked, watch.memory, watch.broken, history, out_of_time))
        return Visit(identity, actions, notes)
