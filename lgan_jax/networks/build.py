"""Builds the `Network` that a config asks for."""

import dataclasses
import functools
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from lgan_jax.config import Config
from lgan_jax.errors import UserError
from lgan_jax.factories import find_factory
from lgan_jax.networks import wrappers
from lgan_jax.networks.baselines import MLP, Linear, ResNet
from lgan_jax.networks.lgan import LGAN
from lgan_jax.networks.matmul import Product, matmul
from lgan_jax.networks.network import (
    Assessment,
    Attribution,
    Network,
    Params,
    Prepared,
    from_logits,
    log_or_minus_infinity,
)
from lgan_jax.networks.planes import feature_product
from lgan_jax.networks.tying import Tie, tie_symmetries
from lgan_jax.task import Task, View


def make_network(config: Config, task: Task) -> Network:
    shapes = ((1, task.features.size), (1, task.game.num_actions), (1,))
    example: Any = View._make(map(np.ones, shapes, (np.float32, bool, np.int32)))
    wants_critic = config.algo == "a2c" or config.dueling
    product = feature_product(task.features)
    tie = tie_symmetries(task) if config.symmetric else None

    if config.net == "lgan":
        module = _lgan_module(config, task, product, wants_critic and config.critic == "paper")
        network = _lgan_network(module, example, config.sharpness, tie)
    elif config.net == "linear":
        network = _linear_network(Linear(task.game.num_actions, product), example, tie)
    else:
        network = _masked_afterwards(_baseline_module(config, task, product), example, wants_critic)

    if wants_critic and not network.has_critic:
        size = (config.width, config.layers) if config.net == "mlp" else (config.critic_width, 1)
        network = wrappers.with_critic(network, MLP(1, *size, product), example)
    if config.dueling:
        network = wrappers.dueling(network)
    network = dataclasses.replace(network, row_size=_row_size(config, task))
    return wrappers.per_seat(network, task.game.num_players) if config.per_seat else network


def _row_size(config: Config, task: Task) -> int:
    size = task.features.size + task.game.num_actions
    if config.net == "resnet" and task.features.grid:
        _, rows, cols = task.features.grid
        return size + 2 * config.blocks * config.width * rows * cols
    return size + (config.layers * config.width if config.net == "mlp" else 0)


def _lgan_module(config: Config, task: Task, product: Product, critic: bool) -> LGAN:
    return LGAN(
        d_model=config.d_model,
        heads=config.heads,
        d_pos=config.d_pos,
        encoding=config.encoding,
        grid=task.features.grid,
        base=2 * config.d_model if config.sinusoid_base == "d_model" else None,
        learn_head_weights=config.head_weights == "learned",
        epsilon=config.score_epsilon,
        signed=task.features.signed,
        real=task.features.real,
        critic=critic,
        product=matmul if task.features.signed else product,
        negative=False,
    )


def _lgan_network(module: LGAN, example: View, sharpness: int, tie: Tie | None) -> Network:
    sizes = example.features.shape[-1], example.legal.shape[-1]

    def call(method: str, params: Params, *inputs: Any) -> Any:
        return module.apply({"params": params}, *inputs, method=method)

    def prepare(params: Params) -> Prepared:
        folded = call("prepare", params, *sizes)
        return params, folded._replace(table=tie(folded.table)) if tie else folded

    def assess(prepared: Prepared, view: View) -> Assessment:
        params, folded = prepared
        scores = call("scores", params, view.features, view.legal, folded)
        value = call("value", params, view.features, view.legal) if module.critic else None
        return Assessment(sharpness * log_or_minus_infinity(scores), scores, value)

    def taken(params: Params, view: View, actions: Array) -> Array:
        return sharpness * jnp.log(call("score_of", params, view.features, view.legal, actions))

    def attribute(prepared: Prepared, view: View) -> Attribution:
        params, folded = prepared
        return call("attribute", params, view.features, view.legal, folded)

    return Network(
        init=lambda key: module.init(key, *sizes, method="weights")["params"],
        prepare=prepare,
        assess=assess,
        has_critic=module.critic,
        sharpness=sharpness,
        shortcut=None if tie else taken,
        attribute=attribute,
    )


def _linear_network(module: Linear, example: View, tie: Tie | None) -> Network:
    def attribute(params: Params, view: View) -> Attribution:
        contributions = view.legal[:, None] * params["table"].T * view.features
        return Attribution(contributions[None], jnp.zeros(len(view.legal)))

    free = dataclasses.replace(_masked_afterwards(module, example, False), attribute=attribute)
    if not tie:
        return free
    return dataclasses.replace(free, prepare=functools.partial(jax.tree.map, tie), shortcut=None)


def _baseline_module(config: Config, task: Task, product: Product) -> nn.Module:
    actions = task.game.num_actions
    match config.net:
        case "mlp":
            return MLP(actions, config.width, config.layers, product)
        case "resnet" if task.features.grid:
            return ResNet(actions, task.features.grid, config.width, config.blocks)
        case "resnet":
            raise UserError(f"net=resnet needs a board, which {task.game.name} does not have.")
    module = find_factory(config.net)(actions) if isinstance(config.net, str) else config.net
    if not isinstance(module, nn.Module):
        raise UserError(f"net must give a Flax linen module, not a {type(module).__name__}.")
    return module


def _masked_afterwards(module: nn.Module, example: View, wants_critic: bool) -> Network:
    """Adapts a module from `(features, legal)` to outputs, or to outputs and a value."""

    def split(result: Any) -> tuple[Array, Array | None]:
        return (result[0], result[1].reshape(-1)) if isinstance(result, tuple) else (result, None)

    def trial(key: Array) -> Any:
        result, variables = module.init_with_output(key, example.features, example.legal)
        return *split(result), variables

    outputs, value, variables = jax.eval_shape(trial, jax.random.key(0))
    name = type(module).__name__
    if outputs.shape != example.legal.shape:
        raise UserError(
            f"{name} gives outputs of shape {outputs.shape}, not {example.legal.shape}."
        )
    if set(variables) != {"params"}:
        raise UserError(f"{name} must have only params, but has {sorted(variables)}.")

    def assess(params: Params, view: View) -> Assessment:
        features = view.features.astype(jnp.float32)
        logits, value = split(module.apply({"params": params}, features, view.legal))
        return from_logits(logits, view.legal, value)

    def taken(params: Params, view: View, actions: Array) -> Any:
        features = view.features.astype(jnp.float32)
        return module.apply({"params": params}, features, view.legal, actions)

    return Network(
        init=lambda key: trial(key)[-1]["params"],
        prepare=lambda params: params,
        assess=assess,
        has_critic=wants_critic and value is not None,
        shortcut=taken if isinstance(module, Linear | MLP) else None,
    )
