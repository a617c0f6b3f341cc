"""The record through which learners and agents use any network."""

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from lgan_jax.task import View

Params = Any  # A pytree of arrays.
Prepared = Any  # Whatever depends on the parameters alone, such as LGAN's folded table.


class Attribution(NamedTuple):
    """An exact account of scores: `contributions.sum((0, 2)) + epsilon` for a legal action."""

    contributions: Array  # [channels, actions, features]; signed features have two channels
    epsilon: Array  # [actions]: what no feature accounts for; 0 for an illegal action


class Assessment(NamedTuple):
    """What a network makes of a batch of views. Under jit, a field that is unused costs nothing."""

    outputs: Array  # Logits or Q-values, -inf for an illegal action, [batch, actions].
    scores: Array  # What `Network.odds` takes, 0 for an illegal action, [batch, actions].
    value: Any  # For the seat to move, [batch]; None without a critic.


@dataclasses.dataclass(frozen=True, eq=False)
class Network:
    """Pure functions of parameters and a batch of views, `[batch, ...]`.

    Attributes:
      init: A key to fresh parameters.
      prepare: Does the work that depends on the parameters alone.
      assess: The forward pass.
      has_critic: Whether assessments have a value.
      sharpness: The power that turns scores into the policy.
      shortcut: A cheaper way to compute `taken`, if there is one.
      attribute: For one unbatched view, if the network has an exact attribution.
      in_turn: A cheaper equal, if there is one, for batches whose rows take the seats in turn.
      row_size: About how many numbers a pass holds for each view.
    """

    init: Callable[[Array], Params]
    prepare: Callable[[Params], Prepared]
    assess: Callable[[Prepared, View], Assessment]
    has_critic: bool
    sharpness: int = 1
    shortcut: Callable[[Params, View, Array], Array] | None = None
    attribute: Callable[[Prepared, View], Attribution] | None = None
    in_turn: "Network | None" = None
    row_size: int = 1

    def apply(self, prepared: Prepared, view: View) -> Array:
        return self.assess(prepared, view).outputs

    def odds(self, scores: Array) -> Array:
        """The policy up to a factor, `[batch, actions]`."""
        if self.sharpness == 1:
            return scores
        largest = jax.lax.stop_gradient(scores.max(axis=-1, keepdims=True))
        return (scores * (1 / largest)) ** self.sharpness

    def taken(self, params: Params, view: View, actions: Array) -> Array:
        """The output for one legal action in each view, `[batch]`."""
        if self.shortcut:
            return self.shortcut(params, view, actions)
        return pick(self.apply(self.prepare(params), view), actions)


def pick(values: Array, indices: Array) -> Array:
    """One entry of the last axis for each index."""
    return jnp.take_along_axis(values, indices[..., None], axis=-1, mode="clip")[..., 0]


def from_logits(logits: Array, legal: Array, value: Array | None) -> Assessment:
    """Masks a network's outputs after the fact."""
    outputs = jnp.where(legal, logits, -jnp.inf)
    largest = jax.lax.stop_gradient(outputs.max(axis=-1, keepdims=True))
    return Assessment(outputs, jnp.exp(outputs - largest), value)


def log_or_minus_infinity(scores: Array) -> Array:
    """The logarithm, with a gradient of 0 and not NaN where a score is 0."""
    return jnp.where(scores == 0, -jnp.inf, jnp.log(jnp.where(scores == 0, 1.0, scores)))
