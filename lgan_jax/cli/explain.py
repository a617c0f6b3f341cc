"""Shows why an agent prefers each move: the exact contribution of every feature to its score.

lgan explain --agent=runs/ttt --moves=b2,a1 --out=why.png
lgan explain --agent=runs/first --moves=a7-a6,b2-b3 --contrast=c7-c6,h7-h6
"""

import json
import sys

from absl import flags as absl_flags

from lgan_jax.errors import UserError
from lgan_jax.views.options import REASONS, SEED
from lgan_jax.views.outputs import FIGURE_FORMATS, output_path


def define(flags: absl_flags.FlagValues) -> None:
    for name, default, text in (
        ("agent", "", "A run, DIR@STEPS, a sweep's member or an exported file. Required."),
        ("moves", "", "The way to the position, as in b2,a1. The agent takes the seat to move."),
        ("actions", "", "The actions to take apart; the best two if unset."),
        ("contrast", "", "A,B: why A and not B. One action alone is set against the best other."),
        ("reasons", REASONS.default, REASONS.help),
        ("seed", SEED.default, SEED.help),
        ("mask", "", "A mask to add to the agent's own."),
        ("out", "", "Also write the figure, as .png, .pdf or .svg."),
        ("svg", "", "Also write the position alone, with Pgx's picture if there is no board."),
    ):
        absl_flags.DEFINE_string(name, str(default), text, flags)
    absl_flags.DEFINE_bool("json", False, "Print one JSON object, with every feature.", flags)


def run(flags: absl_flags.FlagValues) -> None:
    if not flags.agent:
        raise UserError("--agent is required.")
    seed, reasons = SEED.parse("seed", flags.seed), REASONS.parse("reasons", flags.reasons)
    out = flags.out and output_path(flags.out, FIGURE_FORMATS)
    svg = flags.svg and output_path(flags.svg, [".svg"])
    from lgan_jax.views.explanation import explain

    asked = {name: getattr(flags, name) for name in ("moves", "actions", "contrast", "mask")}
    explanation = explain(flags.agent, seed=seed, **asked)
    print(json.dumps(explanation.to_dict()) if flags.json else explanation.text(reasons))
    if svg:
        from lgan_jax.views.boards import write_position

        write_position(explanation.position, svg)
    if out:
        print(f"Wrote {explanation.save(out, reasons)}", file=sys.stderr)
    elif flags.json and explanation.caveat:
        print(explanation.caveat, file=sys.stderr)
