"""Makes a table of features by actions respect a board's symmetries."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from lgan_jax.errors import UserError
from lgan_jax.games.symmetry import Symmetry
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
    images = [Symmetry(on_board[0], np.arange(game.num_actions)), *game.symmetries]
    inverses = [Symmetry(*map(np.argsort, image)) for image in images]

    def average(table: Array, over: list[Symmetry]) -> Array:
        def add(total: Array, image: tuple[Array, Array]) -> tuple[Array, None]:
            rows, columns = image
            cells = rows.reshape(-1, 1) * len(columns) + columns
            return total + jnp.take(table.ravel(), cells, mode="clip"), None

        board, rest = jnp.split(table, [on_board.size])
        each = (
            jnp.array([on_board[:, it.squares] for it in over]),
            jnp.array([it.actions for it in over]),
        )
        # In a loop, or XLA would compute the table anew, entry by entry, inside each gather.
        total, _ = jax.lax.scan(add, jnp.zeros_like(board), each)
        return jnp.vstack([total / len(over), rest])

    # Autodiff would scatter, which is slower than gathering by the inverses.
    tie = jax.custom_vjp(lambda table: average(table, images))
    tie.defvjp(lambda table: (tie(table), None), lambda _, slopes: (average(slopes, inverses),))
    return tie
