"""Breakthrough on bitboards: one 32-bit word for each row, always from the mover's side."""

import dataclasses
import functools
import operator
from collections.abc import Iterable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pgx
from jax import Array, lax

from lgan_jax.errors import UserError
from lgan_jax.games.adapter import RulesEnv, rewards_by_player
from lgan_jax.games.bits import WORD, nth_set_bit
from lgan_jax.games.board import Board
from lgan_jax.games.features import board_features
from lgan_jax.games.game import Game
from lgan_jax.games.noise import noise, salt_of
from lgan_jax.games.symmetry import mirror_symmetry

SIDES = range(3, 27)  # Columns are named by one letter.
SIDESTEPS = (-1, 0, 1)
_NO_MOVE = np.uint32(2**31)


class Position(NamedTuple):
    """Bit `col` of word `row` is a piece. The mover advances from row 0."""

    own: Array  # uint32[rows]
    opponent: Array  # uint32[rows]


@dataclasses.dataclass(frozen=True)
class Breakthrough:
    """The rules. An action is `((row * cols + col) * 3 + direction) * 2 + capture`."""

    rows: int = 8
    cols: int = 8

    @property
    def name(self) -> str:
        size = f"_{self.rows}x{self.cols}"
        return "breakthrough" + ("" if size == "_8x8" else size)

    @property
    def _full_row(self) -> np.uint32:
        return np.uint32((1 << self.cols) - 1)

    def start(self) -> Position:
        home = np.arange(self.rows) < (2 if self.rows > 5 else 1)
        own = jnp.asarray(home * self._full_row)
        return Position(own, own[::-1])

    def play(self, position: Position, action: Array) -> Position:
        square, direction = jnp.divmod(action.astype(jnp.uint32) // 2, 3)
        row, col = jnp.divmod(square, self.cols)
        pieces = self._move(jnp.concatenate(position), row, col, col + direction - 1)
        return Position(*jnp.split(pieces, 2))

    def legal(self, position: Position) -> Array:
        own_ahead, opponent_ahead = (jnp.pad(words[1:], (0, 1)) for words in position)
        movers = self._movers(position.own, own_ahead, opponent_ahead)
        captures = (opponent_ahead << 1, opponent_ahead, opponent_ahead >> 1)
        words = [
            pieces & kind
            for pieces, capture in zip(movers, captures, strict=True)
            for kind in (~capture, capture)
        ]
        return self._unpack(words).reshape(-1)

    def result(self, position: Position) -> tuple[Array, Array]:
        lost = (position.opponent[0] != 0) | (position.own == 0).all()
        return lost, jnp.where(lost, -1.0, 0.0)

    def observe(self, position: Position, as_mover: Array) -> Array:
        own = jnp.where(as_mover, position.own, position.opponent[::-1])
        opponent = jnp.where(as_mover, position.opponent, position.own[::-1])
        return self._unpack([own, opponent, ~(own | opponent)])

    def planes(self, position: Position) -> Array:
        """The mover's observation as `[planes, rows, cols]`."""
        words = jnp.stack([*position, ~(position.own | position.opponent)])
        return words[..., None] & (1 << np.arange(self.cols, dtype=np.uint32)) != 0

    def playout(self, key: Array, states: pgx.State) -> Array:
        """The rewards `[games, 2]`, by player id, of one uniformly random game from each state.

        Games lie along the last axis, and the loop carries few arrays, so that a ply compiles to
        two vectorised kernels. A game that has ended only changes sides until all have.
        """

        def ply(carry: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
            pieces, move, plies = carry
            pieces = self._move(pieces, move >> 16, move >> 8 & 0xFF, move & 0xFF)
            move = self._random_move(pieces, noise(salt, plies + 1), move == _NO_MOVE)
            return pieces, move, plies + 1

        salt = noise(salt_of(key), jnp.arange(len(states.terminated)))
        pieces = jnp.concatenate(states.position, axis=1).T
        first_move = self._random_move(pieces, noise(salt, 0), states.terminated)
        start = (pieces, first_move, jnp.uint32(0))
        pieces, _, plies = lax.while_loop(lambda carry: carry[1].min() != _NO_MOVE, ply, start)
        lost, _ = jax.vmap(self.result, 1)(Position(*jnp.split(pieces, 2)))
        mover = (states.current_player + plies.astype(jnp.int32)) % 2
        return jax.vmap(rewards_by_player)(mover, jnp.where(lost, -1.0, 1.0))

    def _movers(self, own: Array, own_ahead: Array, opponent_ahead: Array) -> list[Array]:
        """For each direction, the pieces of a row that can move that way onto the row ahead."""
        open_ahead = ~own_ahead & self._full_row
        return [own & open_ahead << 1, own & open_ahead & ~opponent_ahead, own & open_ahead >> 1]

    def _move(self, pieces: Array, row: Array, col: Array, landing: Array) -> Array:
        """Moves a piece and changes sides, which reverses `pieces`: own rows, then opponent's."""
        rows = np.arange(2 * self.rows, dtype=np.uint32)[::-1].reshape(-1, *[1] * row.ndim)

        def square(row: Array, col: Array) -> Array:
            return jnp.where(rows == row, np.uint32(1) << col, 0)

        vacated, captured = square(row, col), square(self.rows + row + 1, landing)
        return pieces[::-1] & ~vacated & ~captured | square(row + 1, landing)

    def _random_move(self, pieces: Array, bits: Array, over: Array) -> Array:
        """Each game's move as the bytes `row, col, landing`, or `_NO_MOVE` if it has ended."""
        own, opponent = pieces[: self.rows], pieces[self.rows :]
        by_row = [
            self._movers(own[row], own[row + 1], opponent[row + 1]) for row in range(self.rows - 1)
        ]
        # Fewer words are quicker to count, so each holds one direction of a band of rows.
        band = WORD // self.cols
        words = [
            _union(row << index * self.cols for index, row in enumerate(rows))
            for first in range(0, len(by_row), band)
            for rows in zip(*by_row[first : first + band], strict=True)
        ]
        count = functools.reduce(operator.add, map(lax.population_count, words))
        word, bit = _nth_bit(words, (bits >> 8) * count >> 24)  # There are under 256 moves.
        row, col = word // 3 * band + bit // self.cols, bit % self.cols
        over |= (opponent[0] != 0) | (count == 0)
        return jnp.where(over, _NO_MOVE, row << 16 | col << 8 | col + word % 3 - 1)

    def _unpack(self, planes: list[Array]) -> Array:
        """`n` times uint32 `[rows]` to bool `[rows, cols, n]`, a row at a time so it vectorises."""
        bits = np.kron(1 << np.arange(self.cols), np.eye(len(planes))).astype(np.uint32)
        rows = _union(words[:, None] & bit for words, bit in zip(planes, bits, strict=True)) != 0
        # Joining the rows makes XLA store them. A plain reshape would be fused into a scalar loop.
        return jnp.concatenate(list(rows)).reshape(self.rows, self.cols, -1)


def _union(words: Iterable[Array]) -> Array:
    return functools.reduce(operator.or_, words)


def _nth_bit(words: list[Array], rank: Array) -> tuple[Array, Array]:
    """The word, and the place in it, of the set bit that has `rank` others before it."""
    index = jnp.zeros_like(rank)
    word = words[0]
    for following in words[1:]:
        count = lax.population_count(word)
        beyond = rank >= count
        word, rank = jnp.where(beyond, following, word), jnp.where(beyond, rank - count, rank)
        index += beyond
    return index, nth_set_bit(word, rank)


def _move_names(board: Board, seat: int) -> list[str]:
    """Moves as `a7-a6` and `a7xb6`. Ids that are never legal are named by their number."""
    rows, cols = board.shape
    squares = np.array(board.squares)[board.seen_by(seat)].reshape(rows, cols)
    names = []
    for action, (row, col, direction, capture) in enumerate(np.ndindex(rows, cols, 3, 2)):
        landing = col + SIDESTEPS[direction]
        if row + 1 < rows and 0 <= landing < cols and not (capture and landing == col):
            names.append(f"{squares[row, col]}{'-x'[capture]}{squares[row + 1, landing]}")
        else:
            names.append(str(action))
    return names


def breakthrough(rows: int = 8, cols: int = 8) -> Game:
    if rows not in SIDES or cols not in SIDES:
        raise UserError(
            f"Breakthrough needs {SIDES[0]} to {SIDES[-1]} rows and columns, not {rows}x{cols}."
        )
    board = Board((rows, cols), mirrored=True)
    rules = Breakthrough(rows, cols)
    actions = np.arange(rows * cols * 6).reshape(rows, cols, len(SIDESTEPS), 2)
    return Game(
        RulesEnv(rules),
        features=board_features(
            lambda state: rules.planes(state.position), ("own", "opponent", "empty"), board
        ),
        action_names=lambda seat: _move_names(board, seat),
        board=board,
        symmetries=mirror_symmetry(board.shape, actions[:, ::-1, ::-1]),
        zero_sum=True,
        chance=False,
        playout=rules.playout,
    )
