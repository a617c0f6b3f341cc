"""Makes a table of features by actions respect a board's symmetries."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from lgan_jax.errors import UserError
from lgan_jax.task import Task

Tie = Callable[[Array], Array]


def tie_symmetries(task: Task) -> Tie:
    """Averages each entry of a `[features, actions]` table with its images.

    That equals averaging the scores over every view of the board, at no cost for each ply.
    Features that are off the board, such as a monitor's, keep their own entries.
    """
    game, grid = task.game, task.features.grid
    if not game.symmetries or not grid:
        raise UserError(f"symmetric needs a board with symmetries, and {game.name} lists none.")
    on_board = np.arange(np.prod(grid)).reshape(grid[0], -1)

    images = [(on_board[:, it.squares].ravel(), it.actions) for it in game.symmetries]

    def average(table: Array) -> Array:
        board, rest = jnp.split(table, [on_board.size])
        total = sum(
            board.ravel()[rows[:, None] * len(columns) + columns] for rows, columns in images
        )
        return jnp.vstack([(board + total) / (1 + len(images)), rest])

    # The symmetries form a group, so averaging is its own transpose. Autodiff would scatter.
    tie = jax.custom_vjp(average)
    tie.defvjp(lambda table: (average(table), None), lambda _, slopes: (average(slopes),))
    return tie
