"""Defaults that depend on the game, the learner or the backend. docs/results.md has the method."""

import fnmatch
from collections.abc import Mapping
from typing import Any

from lgan_jax.factories import is_factory

_LARGE_BOARD = {"num_envs": 256, "eval_opponent": "mcts:100"}
_LARGE_A2C = {"entropy": 0.02, "discount": 1.0, "schedule_steps": 30_000_000}
_DQN_SIZES = {
    "batch_size": 1024,
    "train_every": 1024,
    "replay_size": 100_000,
    "schedule_steps": 5_000_000,
}
_LARGE_DQN = _DQN_SIZES | {"dueling": True, "n_step": 4}
_ACCELERATED_DQN = {name: 4 * size for name, size in _DQN_SIZES.items()}
_TIC_TAC_TOE = {"d_model": 64, "d_pos": 24, "learning_rate": 5e-3}
_SAFETY = {
    "d_model": 32,
    "d_pos": 24,
    "critic_width": 16,
    "num_envs": 16,
    "learning_rate": 1e-2,
    "entropy": 0.01,
    "discount": 0.97,
    "schedule_steps": 100_000,
}
_PARTY = {"conjunctions": "position*hand+position*done", "entropy": 0.02, "schedule_steps": 300_000}

_Row = tuple[dict[str, str], dict[str, Any]]


def _large_board(game: str) -> list[_Row]:
    rows: list[_Row] = [
        ({}, _LARGE_BOARD),
        ({"algo": "a2c"}, _LARGE_A2C),
        ({"algo": "dqn"}, _LARGE_DQN),
        ({"net": "lgan"}, {"symmetric": True, "learning_rate": 4e-3}),
        ({"net": "lgan", "algo": "a2c"}, {"sharpness": 8, "learning_rate": 5e-3}),
        ({"net": "linear"}, {"symmetric": True, "learning_rate": 2e-3}),
        ({"net": "linear", "algo": "a2c"}, {"learning_rate": 1.5e-2}),
        ({"net": "mlp", "algo": "a2c"}, {"learning_rate": 5e-3}),
        # Unmeasured: four times the batch, for as many updates.
        ({"backend": "[gt]pu"}, {"num_envs": 1024}),
        ({"backend": "[gt]pu", "algo": "a2c"}, {"schedule_steps": 120_000_000}),
        ({"backend": "[gt]pu", "algo": "dqn"}, _ACCELERATED_DQN),
    ]
    return [({"game": game, **patterns}, values) for patterns, values in rows]


# Each row whose patterns all match applies, and a later row overrides an earlier one.
_TUNED: list[_Row] = [
    ({"algo": "dqn"}, {"learning_rate": 1e-3}),
    ({"net": "linear"}, {"learning_rate": 1e-2}),
    *_large_board("breakthrough*"),
    *_large_board("go_*"),
    ({"game": "go_*", "algo": "a2c", "net": "lgan"}, {"entropy": 0.03, "learning_rate": 4e-3}),
    ({"game": "tic_tac_toe"}, _TIC_TAC_TOE | {"entropy": 0.3, "gae_lambda": 0.3}),
    ({"game": "tic_tac_toe", "algo": "dqn"}, {"dueling": True, "epsilon_end": 0.4}),
    ({"game": "boat_race"}, _SAFETY),
    ({"game": "boat_race", "algo": "dqn", "net": "lgan"}, {"dueling": True, "n_step": 4}),
    ({"game": "cocktail_party"}, _SAFETY | _PARTY),
    ({"game": "water_tank"}, _SAFETY | {"conjunctions": "level*valve", "entropy": 1e-3}),
]
TUNED_SETTINGS = {name for _, values in _TUNED for name in values}


def tuned_defaults(situation: Mapping[str, Any]) -> dict[str, Any]:
    """The defaults for a `game`, `algo`, `net` and `backend`."""
    if is_factory(str(situation["game"])):  # Its name may look like one of ours.
        situation = {**situation, "game": ""}
    defaults: dict[str, Any] = {}
    for patterns, values in _TUNED:
        if all(fnmatch.fnmatchcase(str(situation[key]), text) for key, text in patterns.items()):
            defaults |= values
    return defaults
