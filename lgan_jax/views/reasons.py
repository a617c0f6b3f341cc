"""What a network makes of one position, in named numbers."""

import collections
import functools
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import jax
import numpy as np

from lgan_jax.arena.agent import prepare
from lgan_jax.errors import UserError
from lgan_jax.games.features import Features
from lgan_jax.networks.network import Network, Prepared
from lgan_jax.runs.policy import Policy
from lgan_jax.task import Task, TaskState
from lgan_jax.views.position import Position


class Place(NamedTuple):
    """Where a feature is drawn."""

    channel: str  # "positive" or "negative" for a signed feature, else ""
    plane: str  # "" for a feature that is not on the board
    square: int  # Absolute, or -1.

    @property
    def sheet(self) -> str:
        """The title of the panel that shows it."""
        return ", ".join(filter(None, (self.plane, self.channel and f"{self.channel} channel")))


class Choice(NamedTuple):
    """A legal action. Its contributions and epsilon sum to its score.

    Attributes:
      score: LGAN's z. For any other network, the logit or the Q-value.
      value: The policy's probability, or the Q-value in the game's own reward.
      epsilon: None, as `contributions` is, if the network has no exact attribution.
      contributions: Of each feature that is on. One that is off contributes exactly 0.
    """

    name: str
    action: int
    score: float
    value: float
    epsilon: float | None
    contributions: Mapping[str, float] | None

    def part(self, feature: str) -> float:
        return (self.contributions or {}).get(feature, 0.0)

    def main_reasons(self, count: int) -> list[tuple[str, float]]:
        """The contributions that are largest in size, but none of 0."""
        pairs = [pair for pair in (self.contributions or {}).items() if pair[1]]
        return sorted(pairs, key=lambda pair: -abs(pair[1]))[:count]

    def minus(self, other: "Choice") -> "Choice":
        """Why this and not the other: the difference in every number."""
        return Choice(
            f"{self.name} over {other.name}",
            self.action,
            self.score - other.score,
            self.value - other.value,
            (self.epsilon or 0) - (other.epsilon or 0),
            {name: self.part(name) - other.part(name) for name in self.contributions or ()},
        )


def assess(policy: Policy, position: Position) -> tuple[list[Choice], dict[str, Place]]:
    """The legal actions, best first, and the features that are on."""
    task, network = position.task.seen_as(policy.task), policy.network
    features, outputs, own_scores, attribution = jax.device_get(
        _read(task, network, _prepared(policy), position.state)
    )
    legal, config = position.legal, policy.config
    unit = policy.task.game.reward_scale if config.algo == "dqn" else 1
    outputs = outputs[legal].astype(float) / unit
    odds = np.exp(outputs - outputs.max())
    values = outputs if config.algo == "dqn" else odds / odds.sum()
    if not np.isfinite(values).all():
        raise UserError(f"{policy.name} gives outputs that are not finite: its training diverged.")
    scores = outputs
    epsilons: Sequence[float | None] = [None] * len(legal)
    rows: Sequence[Mapping[str, float] | None] = [None] * len(legal)
    places: dict[str, Place] = {}

    if attribution is not None:
        signed = len(attribution.contributions) == 2
        on = np.flatnonzero(features)
        places = _places(task.features, position, on, np.sign(features[on]) * signed)
        # A feature is in one channel at a time, so their sum loses nothing.
        table = attribution.contributions[:, legal][..., on].sum(axis=0, dtype=float)
        epsilons = attribution.epsilon[legal].tolist()
        if config.net == "lgan":
            scores = own_scores[legal].astype(float)
        else:
            table /= unit
            # A dueling Q adds a value that is the same for all actions, and has no attribution.
            scores = table.sum(axis=1) if config.dueling else outputs
        rows = [dict(zip(places, row, strict=True)) for row in table.tolist()]

    names = [position.names[action] for action in legal]
    choices = list(map(Choice, names, legal, scores.tolist(), values.tolist(), epsilons, rows))
    # By the agent's own rule: mirrored moves can tie in output though their scores round apart.
    return [choices[index] for index in np.argsort(-outputs, kind="stable")], places


def _places(
    features: Features, position: Position, on: np.ndarray, signs: np.ndarray
) -> dict[str, Place]:
    names, board = features.names(position.seat), position.game.board
    planes, rows, cols = features.grid or (0, 1, 1)
    squares = board.seen_by(position.seat) if board and board.shape == (rows, cols) else None
    repeats = collections.Counter(names)
    places = {}
    for index, sign in zip(on.tolist(), signs.tolist(), strict=True):
        name = names[index] if repeats[names[index]] == 1 else f"{names[index]} #{index}"
        channel = {1: "positive", 0: "", -1: "negative"}[sign]
        plane, cell = divmod(index, rows * cols)
        place = Place(channel, "", -1)
        if squares is not None and plane < planes:
            titled = re.fullmatch(r"(.+)(?: on \S+| at row .+)", names[index])
            place = Place(channel, titled[1] if titled else f"plane {plane}", int(squares[cell]))
        places[f"{name} ({channel})" if channel else name] = place
    return places


@functools.lru_cache(maxsize=1)
def _prepared(policy: Policy) -> Prepared:
    return prepare(policy.network, policy.params)


@functools.partial(jax.jit, static_argnums=(0, 1))
def _read(task: Task, network: Network, prepared: Prepared, state: TaskState) -> tuple:
    view = task.view(state)
    outputs, scores, _ = network.assess(prepared, jax.tree.map(lambda leaf: leaf[None], view))
    attribution = network.attribute and network.attribute(prepared, view)
    return view.features.astype("float32"), outputs[0], scores[0], attribution
