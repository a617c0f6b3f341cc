import dataclasses
import json
import math

import jax
import numpy as np
import pyspiel
import pytest

import lgan_jax
from lgan_jax import UserError, explain
from lgan_jax.arena.agent import policy_agent
from lgan_jax.task import Task
from lgan_jax.views import scene
from lgan_jax.views.position import Position
from tests.views.agents import NO_CENTRE, untrained


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


def random_walk(task, plies):
    """The positions of one game, before its end."""
    random, position = np.random.default_rng(0), Position.start(task, seed=3)
    while not position.over and len(position.moves) < plies:
        yield position
        position = position.after(int(random.choice(position.legal)))


@pytest.mark.parametrize(
    ("game", "settings"),
    [
        ("tic_tac_toe", {}),
        ("tic_tac_toe", {"net": "linear", "algo": "dqn", "dueling": True}),
        ("breakthrough_5x4", {"per_seat": True, "algo": "dqn", "dueling": False}),
        ("boat_race", {"net": "linear", "algo": "dqn"}),
        slow("backgammon", {}),
        slow("go_5x5", {"features": "rich"}),
        slow("gardner_chess", {}),
    ],
)
def test_contributions_and_epsilon_sum_to_what_the_network_outputs(game, settings):
    policy = untrained(game, **settings)
    task, network, config = policy.task, policy.network, policy.config

    @jax.jit
    def outputs(state):
        view = jax.tree.map(lambda leaf: leaf[None], task.view(state))
        return network.apply(network.prepare(policy.params), view)[0]

    for position in random_walk(task, plies=5):
        actions = explain(policy, position.moves, seed=3).actions
        raw = np.asarray(outputs(position.state))
        assert {it.action for it in actions} == set(np.flatnonzero(raw > -np.inf))
        assert actions[0].action == position.ask(policy_agent(policy))
        raw, scores = raw[[it.action for it in actions]], [it.score for it in actions]
        assert scores == pytest.approx(sorted(scores, reverse=True), rel=1e-6)
        sums = [math.fsum(it.contributions.values()) + it.epsilon for it in actions]
        np.testing.assert_allclose(sums, scores, rtol=1e-4, atol=1e-5)
        if config.net == "lgan":
            np.testing.assert_allclose(np.log(sums), raw / config.sharpness, atol=1e-4)
        values = raw / task.game.reward_scale if config.algo == "dqn" else jax.nn.softmax(raw)
        np.testing.assert_allclose([it.value for it in actions], values, rtol=1e-4, atol=1e-5)


def test_a_feature_has_its_own_weight_and_a_mirrored_seat_sees_absolute_squares():
    policy = untrained("breakthrough_5x4", net="linear", algo="dqn", dueling=False, symmetric=False)
    explanation = explain(policy, "a5-a4")
    best = explanation["b1-b2"]
    assert {"own on b1", "opponent on a4", "empty on a5"} <= best.contributions.keys()
    assert "opponent on a5" not in best.contributions
    # White sees rank 1 as row 0, so a4 is row 3 and column 0 of the second plane.
    assert best.contributions["opponent on a4"] == policy.params["table"][20 + 3 * 4, best.action]
    board = policy.task.game.board
    for name, place in explanation.features.items():
        assert name == f"{place.plane} on {board.squares[place.square]}"


def test_json_lists_the_legal_actions_best_first(lgan, exported):
    code, out, _ = lgan("explain", f"--agent={exported}", "--moves= B2 , a1", "--json")
    actions = json.loads(out)["actions"]
    assert code == 0
    assert sorted(it["name"] for it in actions) == ["a2", "a3", "b1", "b3", "c1", "c2", "c3"]
    assert [it["score"] for it in actions] == sorted((it["score"] for it in actions), reverse=True)
    for it in actions:
        assert {"own on b2", "opponent on a1", "empty on c3"} <= it["contributions"].keys()
        assert sum(it["contributions"].values()) + it["epsilon"] == pytest.approx(it["score"], 1e-5)
    assert sum(it["probability"] for it in actions) == pytest.approx(1)


def test_the_table_adds_up_however_few_features_it_lists(lgan, exported):
    _, out, _ = lgan("explain", f"--agent={exported}", "--actions=c3", "--reasons=2")
    header, *rows = out.split("\n\n")[-1].splitlines()
    *parts, score = (float(row.split()[-1]) for row in rows)
    assert header.split() == ["feature", "c3"]
    assert len(parts) == 4
    assert sum(parts) == pytest.approx(score, abs=3e-4)


def test_a_contrast_splits_the_difference_of_two_scores():
    explanation = explain(untrained("tic_tac_toe"), "b2", contrast="a1,c3")
    difference = explanation["a1"].score - explanation["c3"].score
    contrast = explanation.to_dict()["contrast"]
    assert contrast["name"] == "a1 over c3"
    assert sum(contrast["contributions"].values()) == pytest.approx(difference, abs=1e-5)
    best, second, *_, worst = (it.name for it in explanation.actions)
    for alone, expected in ((worst, [best, worst]), (best, [second, best])):
        shown = explain(untrained("tic_tac_toe"), "b2", contrast=alone).shown
        assert [it.name for it in shown] == expected


def test_a_mask_binds_only_the_agents_seat_and_its_subformulas_are_features():
    policy = untrained("tic_tac_toe", f"{NO_CENTRE}\nallow c3: O opp(a1)")
    assert {"b2", "c3"}.isdisjoint(it.name for it in explain(policy).actions)
    assert "O opp(a1)" in explain(policy, "a1")["c3"].contributions
    assert explain(policy, "b2").position.mover == "O"
    with pytest.raises(UserError, match="Move 1: A mask forbids b2"):
        explain(policy, "b2,a1")


@pytest.mark.slow
def test_signed_features_fall_into_two_channels():
    explanation = explain(untrained("backgammon"))
    expected = {
        f"feature {index} ({'positive' if value > 0 else 'negative'})"
        for index, value in enumerate(explanation.position.status.features)
        if value
    }
    assert explanation.actions[0].contributions.keys() == expected
    titles = {axes.get_title() for axes in explanation.figure().get_axes()}
    assert titles == {"positive channel", "negative channel"}


def test_features_that_share_a_name_are_kept_apart():
    game = lgan_jax.make_game("tic_tac_toe")
    features = dataclasses.replace(game.features, names=lambda seat: ["same"] * 27)
    best = explain(untrained(dataclasses.replace(game, features=features))).actions[0]
    assert len(best.contributions) == 9


def test_a_network_without_an_attribution_says_so_and_still_ranks():
    explanation = explain(untrained("tic_tac_toe", net="mlp"))
    assert "mlp network has no exact attribution" in str(explanation)
    assert [it["contributions"] for it in explanation.to_dict()["actions"]] == [None] * 9
    with pytest.raises(UserError, match="no exact attribution"):
        explanation.figure()


def test_a_diverged_network_is_refused():
    policy = untrained("tic_tac_toe")
    params = jax.tree.map(lambda leaf: leaf * np.nan, policy.params)
    with pytest.raises(UserError, match="diverged"):
        explain(dataclasses.replace(policy, params=params))


def test_the_seed_settles_chance():
    def level(seed):
        features = explain(untrained("water_tank"), ["open"] * 6, seed=seed).features
        return next(name for name in features if name.startswith("level"))

    assert level(0) == level(0)
    assert len({level(seed) for seed in range(8)}) > 1


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--moves=b2,b2"], "Move 2: b2 is not legal here"),
        (["--moves=b22"], "Did you mean b2?"),
        (["--moves=4"], "Legal: a3, b3"),
        (["--moves=a1,b1,a2,b2,a3"], "the game is over: X wins"),
        (["--moves=a1 b1 a2 b2 a3 c3"], "Move 6: 'c3' comes after the end"),
        (["--moves=b2", "--actions=b2"], "b2 is not legal here"),
        (["--contrast=a1,a1"], "two different legal actions"),
        (["--contrast=a1", "--actions=a2"], "not both"),
        (["--out=why.gif"], "must end in .png or .pdf or .svg"),
        (["--seed=-1"], "seed must be at least 0"),
        (["--agent=random"], "no network to explain"),
        (["--agent="], "--agent is required"),
    ],
)
def test_mistakes_are_named(lgan, exported, flags, message):
    code, out, err = lgan("explain", f"--agent={exported}", *flags)
    assert (code, out) == (1, "")
    assert message in err


@pytest.mark.parametrize(
    ("game", "spec", "symbols"),
    [
        ("tic_tac_toe", "tic_tac_toe", "xo"),
        ("connect_four", "connect_four", "xo"),
        slow("breakthrough", "breakthrough", "bw"),
        slow("othello", "othello", "xo"),
    ],
)
def test_boards_and_marked_squares_agree_with_openspiel(game, spec, symbols):
    for position in random_walk(Task(lgan_jax.make_game(game)), plies=8):
        state = pyspiel.load_game(spec).new_initial_state()
        for action, name in zip(position.actions, position.moves, strict=True):
            by_name = {state.action_to_string(it).strip("*"): it for it in state.legal_actions()}
            squares = name[:2] + name[3:]
            state.apply_action(by_name[squares] if game == "breakthrough" else action)
        rows = str(state).splitlines()[-10:][: None if game != "othello" else -1]
        cells = [[it for it in row if it in f"{symbols}.-"] for row in rows]
        width = position.status.owners.shape[1]
        expected = [[symbols.find(it) for it in row] for row in cells if len(row) == width]
        assert position.status.owners.tolist() == expected

        action = position.legal[-1]
        *_, target = scene.move_squares(position, position.names[action])
        assert position.status.owners.flat[target] != position.seat
        assert position.after(action).status.owners.flat[target] == position.seat
