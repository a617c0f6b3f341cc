"""The docs' examples, run as written but for their budgets."""

import io
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from lgan_jax import evaluate

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# A later flag overrides an earlier one.
TRAINING = ["--steps=8192"]
BRIEFLY = {
    "train": TRAINING,
    "sweep": [*TRAINING, "--eval_games=1"],
    "eval": ["--games=1"],
    "tournament": ["--games=1"],
    "report": ["--games=1"],
    "check": ["--episodes=16"],
}
LAUNCHERS = {
    "experiments.figure2": ["--", *TRAINING],
    "experiments.safety": ["--game=boat_race", "--seeds=2", "--", *TRAINING],
    "experiments.strength": ["--test=go_raw", "--seeds=1", "--games=1", "--", *TRAINING],
    "experiments.tables": ["--table=5", "--games=1", "--minutes=0.01"],
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


def commands(page):
    text = "".join(blocks(page, "sh")).replace("\\\n", "").replace("$SLURM_ARRAY_TASK_ID", "0")
    return [shlex.split(line, comments=True) for line in text.splitlines()]


@pytest.fixture
def elsewhere(tmp_path, monkeypatch):
    """A working directory with the files that the docs show, each under its first line's name."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "experiments").symlink_to(ROOT / "experiments")
    for page in PAGES:
        for text in blocks(page, "(?:python|text)"):
            if name := re.match(r"# (\w+\.\w+)", text):
                (tmp_path / name[1]).write_text(text)
    return tmp_path


@pytest.mark.slow
def test_a_game_and_a_network_from_outside_work_in_every_command(elsewhere, lgan):
    for _, *arguments in commands(ROOT / "docs/extending.md"):
        code, _, err = lgan(*arguments)
        assert code == 0, err
    # The first player wins this Nim by leaving multiples of four.
    assert evaluate("runs/nim", "mcts:50", games=10).to_dict()["first"]["wins"] == 10


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_can_be_followed(page, elsewhere, lgan, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("moves\nquit\n"))
    for program, *arguments in commands(page):
        if program == "lgan":
            code, _, err = lgan(*arguments, *BRIEFLY.get(arguments[0], []))
            assert code == 0, (arguments, err)
        elif program == "python":
            own = arguments[: [*arguments, "--"].index("--")]
            launch = [sys.executable, *own, "--out_dir=results", *LAUNCHERS[arguments[1]]]
            subprocess.run(launch, check=True)
        else:
            subprocess.run([program, "--dry-run", *arguments], check=True, cwd=ROOT)
    names = {"__name__": "__main__"}
    for source in blocks(page, "python"):
        exec(compile(source, page.name, "exec", dont_inherit=True), names)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "BUILD.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
