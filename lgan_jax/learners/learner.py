"""What passes between self-play and a learner."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import optax
from jax import Array

from lgan_jax.networks.network import Params
from lgan_jax.task import View

Traced = Mapping[str, Array]  # One member's traced settings, by their names in `Config`.
Metrics = dict[str, Array]
Tree = Any  # Any pytree of arrays.


class Ply(NamedTuple):
    """One move. A rollout stacks them as `[time, envs, ...]`.

    A truncated episode ends with one extra ply, in which nobody moves: its view is the state at
    the cut, for returns to bootstrap from. So no view is ever stored twice.
    """

    view: View
    action: Array
    rewards: Array  # [seats], scaled
    terminated: Array  # This move ended the game.
    truncated: Array  # This is the extra ply.


class Rollout(NamedTuple):
    plies: Ply
    notes: Any  # Whatever the actor returned beside each action.
    last_view: View  # Where each env stands afterwards.


class Clock(NamedTuple):
    round: Array  # int32: the rounds before this one.
    progress: Array  # The share of `schedule_steps` that has passed; it can exceed 1.


class LearnerState(NamedTuple):
    params: Params
    optimizer: optax.OptState
    memory: Any  # Anything else that the learner keeps.


# Views `[envs, ...]` and uniform numbers `[envs, 2]` to actions and notes.
Actor = Callable[[View, Array], tuple[Array, Any]]


class Learner(NamedTuple):
    """Pure functions. `learn` sees one device's envs, and reports a `loss` and a `grad_norm`."""

    init: Callable[[Params, Traced], LearnerState]
    actor: Callable[[Params, Traced, Clock], Actor]
    learn: Callable[[LearnerState, Rollout, Traced, Clock, Array], tuple[LearnerState, Metrics]]
