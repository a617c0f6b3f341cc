"""Turns and reflections of a board that leave its game the same."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

Move = Callable[[np.ndarray], np.ndarray]  # Rearranges a `[rows, cols]` array.

HALF_TURN: Sequence[Move] = (np.flip,)
SQUARE: Sequence[Move] = (
    *HALF_TURN,
    np.fliplr,
    np.flipud,
    np.transpose,
    np.rot90,
    lambda board: np.rot90(board, -1),
    lambda board: np.flip(board.T),
)


class Symmetry(NamedTuple):
    """The image of each square, counted row by row, and of each action."""

    squares: np.ndarray
    actions: np.ndarray


def placement_symmetries(
    moves: Sequence[Move], shape: tuple[int, int], num_actions: int
) -> list[Symmetry]:
    """For a game whose actions are the squares, and then any that stay put, such as a pass."""
    squares = np.arange(shape[0] * shape[1])
    images = (move(squares.reshape(shape)).ravel() for move in moves)
    return [Symmetry(image, np.r_[image, len(squares) : num_actions]) for image in images]


def mirror_symmetry(shape: tuple[int, int], actions: np.ndarray) -> list[Symmetry]:
    """Left for right, given the action ids in their mirrored order."""
    squares = np.arange(shape[0] * shape[1]).reshape(shape)
    return [Symmetry(np.fliplr(squares).ravel(), actions.ravel())]
