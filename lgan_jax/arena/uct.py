"""UCT with one random playout a leaf, for a batch of positions in lockstep.

Every node keeps its state, so a simulation steps the game once before its playout. Under chance
it steps at every level, and each different state that a move leads to is a node of its own.
"""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from lgan_jax.arena import tree as trees
from lgan_jax.arena.playout import is_over, play_out, search_rewards
from lgan_jax.arena.sampling import fingerprint, next_shuffled
from lgan_jax.arena.tree import NONE, Nodes, Tree, take
from lgan_jax.devices import tight_loop_options
from lgan_jax.games.noise import keys_of, noise, salt_of
from lgan_jax.task import Task, TaskState


class Result(NamedTuple):
    """Each field is `[positions]`."""

    action: Array
    simulations: Array  # Those that ran, which are fewer than asked for if the root was proven.
    too_narrow: Array  # Whether a node ran out of slots, which voids the search.


class _Position(NamedTuple):
    state: TaskState
    gained: Array  # [seats]: the scaled rewards since the root
    fingerprint: Array  # Tells apart the states that chance can make of one move.


class _Search(NamedTuple):
    size: Array  # The nodes in each tree so far.
    tree: Tree
    positions: _Position  # [nodes]
    running: Array  # bool[trees]
    simulations: Array  # [trees]
    too_narrow: Array  # bool[trees]


class _Descent(NamedTuple):
    """Each field is `[trees]`."""

    node: Array
    edge: Array  # The last one chosen.
    action: Array  # That edge's.
    depth: Array
    going: Array


@functools.partial(
    jax.jit, static_argnames=("task", "simulations", "width"), compiler_options=tight_loop_options()
)
def search(
    task: Task, roots: TaskState, wanted: Array, key: Array, *, simulations: int, width: int
) -> Result:
    """Searches the `wanted` roots, with room for `width` children at each node."""
    count = len(wanted)
    # The first simulation is the root's own playout, which decides nothing and is skipped.
    capacity = max(simulations, 2)
    salts = noise(salt_of(key), jnp.arange(3))

    def with_room(first: Array) -> Array:
        blank = jnp.zeros_like(first, shape=(capacity * count, *first.shape[1:]))
        return blank.at[:count].set(first)

    none, zeros = jnp.full(count, NONE), jnp.zeros(count, jnp.int32)
    positions = _Position(roots, jnp.zeros((count, task.game.num_players)), zeros.astype("uint32"))
    nodes = _new_nodes(task, roots, none, none)
    nodes, positions = jax.tree.map(with_room, (nodes, positions))
    tree = Tree(nodes, trees.no_edges(capacity * count * width))
    end = jax.lax.while_loop(
        lambda search: (search.size < capacity) & search.running.any(),
        lambda search: _simulate(task, search, salts),
        _Search(jnp.int32(1), tree, positions, wanted & ~is_over(roots), zeros, zeros != 0),
    )
    return Result(trees.best_action(end.tree, jnp.arange(count)), end.simulations, end.too_narrow)


def _simulate(task: Task, search: _Search, salts: Array) -> _Search:
    tree, count = search.tree, len(search.running)
    order_salt, (chance_salt, playout_salt) = salts[0], noise(salts[1:], search.size)
    node, edge, chosen, depth, _ = _descend(task, search, chance_salt)

    # That ended at an untried action, at a state that chance has not made before, or at the end.
    before = _rows(search.positions, node)
    here = _rows(tree.nodes, node)
    untried = search.running & (here.tried < here.options)
    legal = before.state.env.legal_action_mask
    action, place = next_shuffled(legal, noise(order_salt, node), here.place)
    action = jnp.where(untried, action, chosen)
    too_narrow = untried & (here.tried == tree.width)
    running = search.running & ~too_narrow
    edge = jnp.where(untried, node * tree.width + here.tried, edge)
    edge = jnp.where(running, edge, NONE)
    grows = running & (here.options > 0)

    after = _advance(task, before, action, chance_salt, depth)
    returns = after.gained + play_out(task, after.state, grows, playout_salt)
    returns = jnp.where(grows[:, None], returns, before.gained)

    first = search.size * count
    born = _new_nodes(task, after.state, jnp.where(grows, edge, NONE), action)
    tree = trees.mark_tried(tree, jnp.where(untried, node, NONE), place)
    tree = trees.back_up(trees.attach(tree, born, first), edge, returns)
    if task.zero_sum and not task.game.chance:  # One sample of chance proves nothing.
        ending = jnp.where(born.options == 0, born.edge, NONE)
        tree, proven = trees.prove(tree, ending, returns[:, 0])
        running &= ~proven
    return _Search(
        search.size + 1,
        tree,
        trees.write_rows(search.positions, after, first),
        running,
        search.simulations + search.running,
        search.too_narrow | too_narrow,
    )


def _descend(task: Task, search: _Search, salt: Array) -> _Descent:
    """Follows the best edges from each root, for as long as they lead to full nodes."""
    tree = search.tree

    def down(at: _Descent) -> _Descent:
        edge = trees.select(tree, at.node)
        action = trees.action_of(tree, edge)
        if task.game.chance:
            before = _rows(search.positions, at.node)
            after = _advance(task, before, action, salt, at.depth)
            child = _find_child(search, edge, after.fingerprint)
        else:
            child = take(tree.edges.child, edge)
        moved = at.going & (child != NONE)
        return _Descent(
            node=jnp.where(moved, child, at.node),
            edge=jnp.where(at.going, edge, at.edge),
            action=jnp.where(at.going, action, at.action),
            depth=at.depth + moved,
            going=moved & trees.is_full(tree, child),
        )

    roots = jnp.arange(len(search.running))
    going = search.running & trees.is_full(tree, roots)
    zeros = jnp.zeros_like(roots)
    start = _Descent(roots, edge=zeros + NONE, action=zeros, depth=zeros, going=going)
    return jax.lax.while_loop(lambda at: at.going.any(), down, start)


def _find_child(search: _Search, edge: Array, wanted: Array) -> Array:
    """The node with that fingerprint to which `edge` has led before, or `NONE`."""
    edges = search.tree.nodes.edge.reshape(-1, len(edge))
    ids = jnp.arange(edges.size).reshape(edges.shape)
    same = (edges == edge) & (search.positions.fingerprint.reshape(edges.shape) == wanted)
    return jnp.where(same & (ids < search.size * len(edge)), ids, NONE).max(axis=0)


def _advance(task: Task, before: _Position, action: Array, salt: Array, depth: Array) -> _Position:
    """Plays the actions. Within one simulation, the same depth gives the same luck."""
    keys = keys_of(noise(noise(salt, jnp.arange(len(depth))), depth))
    states = jax.vmap(task.step)(before.state, action, keys)
    return _Position(
        states,
        before.gained + search_rewards(task, states),
        jax.vmap(fingerprint)(states) if task.game.chance else before.fingerprint,
    )


def _new_nodes(task: Task, states: TaskState, edge: Array, action: Array) -> Nodes:
    options = jnp.where(is_over(states), 0, states.env.legal_action_mask.sum(axis=-1))
    zeros = jnp.zeros_like(options)
    return Nodes(edge, action, jax.vmap(task.seat)(states), options, tried=zeros, place=zeros - 1)


def _rows(arrays: Any, ids: Array) -> Any:
    return jax.tree.map(lambda array: take(array, ids), arrays)
