"""What the launchers of tables share: training that resumes, matches that are kept, Markdown."""

import json
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import lgan_jax
from lgan_jax.cli.main import main as lgan

HERE = Path(__file__).parent
FRESH = 1000  # The first seed of the final games. Tuning used others.
SEATS = ("first", "second")


class Trained(NamedTuple):
    run_dir: Path
    plies: int
    minutes: float  # Compiling included.
    largest_q: float | None

    @property
    def label(self) -> str:
        return f"{self.run_dir.name}@{self.plies}"


def train(run_dir: Path, *flags: str) -> Trained:
    """Trains as `lgan train` does, so a run that has used its budget is only read."""
    if code := lgan(["train", *flags, f"--run_dir={run_dir}"]):
        sys.exit(code)
    rows = lgan_jax.load_metrics(run_dir)
    largest_q = max((row.value for row in rows if row.metric == "max_q"), default=None)
    return Trained(run_dir, rows[-1].plies, rows[-1].seconds / 60, largest_q)


def match(
    run: Trained, opponent: Trained | str, games: int, seed: int, prefix: str = ""
) -> dict[str, Any]:
    """As `lgan eval --json`. It is kept beside the run, and not played again.

    Args:
      prefix: Goes before the run in the agent's spec, as `search:200:` does.
    """
    label, spec = (
        (opponent.label, opponent.run_dir) if isinstance(opponent, Trained) else (opponent,) * 2
    )
    name = f"{prefix}{run.label} {label} {games} {seed}"
    record = run.run_dir.with_name(f"{name.replace(':', '-')}.json")
    if not record.exists():
        agent = f"{prefix}{run.run_dir}"
        result = lgan_jax.evaluate(agent, spec, games=games, seed=seed, progress=True)
        record.write_text(json.dumps(result.to_dict()))
    return json.loads(record.read_text())


def percent(count: float, games: int) -> str:
    """With its 95% interval."""
    from lgan_jax.arena.intervals import share

    return share(count, games).percent()


def markdown(header: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(line)} |\n" for line in (header, ["---"] * len(header), *lines))


def publish(text: str, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    print(text)
