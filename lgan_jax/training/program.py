"""The compiled program: members vmapped side by side, and sharded over the devices."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from lgan_jax.config import Config
from lgan_jax.devices import tight_loop_options
from lgan_jax.errors import UserError
from lgan_jax.learners.learner import Metrics, Traced
from lgan_jax.learners.parts import count_parts
from lgan_jax.learners.replay import Stored
from lgan_jax.learners.sharing import ENVS
from lgan_jax.settings import Role
from lgan_jax.training.member import Member, MemberState, Status
from lgan_jax.training.selfplay import Episode

_EACH, _ALL = PartitionSpec("members"), PartitionSpec()
_Carry = tuple[MemberState, Metrics, Traced]


class Program:
    """Trains configs that differ only in traced settings. Arrays lead with a member axis.

    Attributes:
      like: The shapes and shardings of the state.
    """

    def __init__(self, member: Member, configs: Sequence[Config]) -> None:
        self.member = member
        self._traced = stack_traced(configs)
        self._mesh = _make_mesh(len(configs), member)
        self._everywhere = NamedSharding(self._mesh, _ALL)
        shapes = jax.eval_shape(jax.vmap(member.init), self._traced)
        self._shardings = jax.tree.map(
            self._shard, shapes, is_leaf=lambda x: isinstance(x, Episode | Stored)
        )
        self._specs = jax.tree.map(lambda sharding: sharding.spec, self._shardings)
        self.like: MemberState = jax.tree.map(
            lambda x, sharding: jax.ShapeDtypeStruct(x.shape, x.dtype, sharding=sharding),
            shapes,
            self._shardings,
        )
        self._round = jax.jit(member.play_round)
        self._advance = jax.jit(
            self._on_each_device(self._own_members, (self._specs, _EACH, _EACH)),
            donate_argnums=0,
            out_shardings=(self._shardings, self._everywhere, self._everywhere),
            compiler_options=tight_loop_options(),
        )

    def init(self) -> MemberState:
        return jax.jit(jax.vmap(self.member.init), out_shardings=self._shardings)(self._traced)

    def advance(
        self, state: MemberState, sums: dict[str, Any], start: int, stop: int
    ) -> tuple[MemberState, dict[str, np.ndarray], np.ndarray]:
        """Plays rounds `start` to `stop`, and consumes `state`. The bounds cost no recompile.

        Returns the new state, `sums` with these rounds' metrics added, and each member's status.
        """
        sums = {name: np.float32(sums.get(name, zero)) for name, zero in self._no_sums.items()}
        state, summed, status = self._advance(
            state, sums, self._traced, np.int32(start), np.int32(stop)
        )
        return state, jax.device_get(summed), np.asarray(status)

    def to_host(self, tree: Any) -> Any:
        """Whole NumPy arrays, in every process."""
        if jax.process_count() > 1:
            tree = jax.device_put(tree, self._everywhere)
        return jax.tree.map(np.array, tree)

    @functools.cached_property
    def _no_sums(self) -> dict[str, np.ndarray]:
        def metrics(state: MemberState, _: Metrics, traced: Traced, round: Array, *__: Any) -> Any:
            first = jax.tree.map(lambda x: x[0], (state, traced))
            return self._round(*first, round)[1]

        zero = np.int32(0)
        names = jax.eval_shape(
            self._on_each_device(metrics, _ALL), self.like, {}, self._traced, zero, zero
        )
        members = len(self.like.status)
        return {name: np.full(members, -np.inf if name.startswith("max_") else 0) for name in names}

    def _on_each_device(self, function: Callable[..., Any], results: Any) -> Callable[..., Any]:
        inputs = (self._specs, _EACH, _EACH, _ALL, _ALL)
        return jax.shard_map(
            function, mesh=self._mesh, in_specs=inputs, out_specs=results, check_vma=False
        )

    def _own_members(
        self, state: MemberState, sums: Metrics, traced: Traced, start: Array, stop: Array
    ) -> tuple[MemberState, Metrics, Array]:
        # JAX then drops the empty inputs, on which the partitioner of its version 0.11.2 crashes.
        state = jax.tree.map(lambda x: x if x.size else jnp.zeros_like(x), state)
        member = self.member
        turns = count_parts(len(state.status), member.config.plies_per_round, member.network)
        rounds = functools.partial(self._rounds, start=start, stop=stop)
        state, sums, _ = _in_turns(rounds, (state, sums, traced), turns)
        return state, sums, state.status

    def _rounds(self, member: _Carry, start: Array, stop: Array) -> _Carry:
        before, sums, traced = member

        def one_round(round: Array, carry: tuple[MemberState, Metrics]) -> tuple:
            state, metrics = self._round(carry[0], traced, round)
            return state, {
                name: (jnp.maximum if name.startswith("max_") else jnp.add)(total, metrics[name])
                for name, total in carry[1].items()
            }

        after, sums = jax.lax.fori_loop(start, stop, one_round, (before, sums))
        return _keep_good_params(before, after), sums, traced

    def _shard(self, part: Any) -> Any:
        axes = [ENVS] if isinstance(part, Episode | Stored) else []
        sharding = NamedSharding(self._mesh, PartitionSpec("members", *axes))
        return jax.tree.map(lambda _: sharding, part)


def stack_traced(configs: Sequence[Config]) -> dict[str, np.ndarray]:
    return {
        name: np.array(
            [getattr(config, name) for config in configs],
            np.int32 if name == "seed" else np.float32,
        )
        for name in configs[0].values(Role.TRACED)
    }


def _in_turns(update: Callable[[Any], Any], members: Any, turns: int) -> Any:
    """Updates each member in place, with those of a turn side by side."""
    count = len(jax.tree.leaves(members)[0])
    at_once = (count // turns,) if count > turns else ()

    def one_turn(turn: Array, dealt: Any) -> Any:
        updated = (jax.vmap(update) if at_once else update)(jax.tree.map(lambda x: x[turn], dealt))
        return jax.tree.map(
            lambda x, new: jax.lax.dynamic_update_index_in_dim(x, new, turn, 0), dealt, updated
        )

    dealt = jax.tree.map(lambda x: x.reshape(turns, *at_once, *x.shape[1:]), members)
    dealt = jax.lax.fori_loop(0, turns, one_turn, dealt)
    return jax.tree.map(lambda x, like: x.reshape(like.shape), dealt, members)


def _keep_good_params(before: MemberState, after: MemberState) -> MemberState:
    """A member that has failed keeps the parameters that it had, so that it can still play."""
    finite = jnp.stack([jnp.isfinite(x).all() for x in jax.tree.leaves(after.learner.params)]).all()
    status = jnp.where(
        finite | (after.status != Status.HEALTHY), after.status, int(Status.DIVERGED)
    )
    params = jax.tree.map(
        functools.partial(jnp.where, status == Status.HEALTHY),
        after.learner.params,
        before.learner.params,
    )
    return after._replace(learner=after.learner._replace(params=params), status=status)


def _make_mesh(members: int, member: Member) -> Mesh:
    """Members go to separate devices first, as they need not communicate, and then their envs."""
    devices = jax.devices()
    across_members = math.gcd(members, len(devices))
    across_envs = math.gcd(member.shares, len(devices) // across_members)
    used = across_members * across_envs
    if used < len(devices) and jax.process_count() > 1:
        raise UserError(
            "num_envs, and each seat's share of DQN's batch_size, must be multiples of the "
            f"{len(devices)} devices."
        )
    return Mesh(np.array(devices[:used]).reshape(across_members, -1), ("members", ENVS))
