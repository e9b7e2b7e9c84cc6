import json
import math
from typing import Any

import treelet_lm
from treelet_lm.cli.options import (
    Inputs,
    Interpolate,
    Jobs,
    Json,
    Kenlm,
    Keywords,
    ModelPath,
    Reading,
    Scoring,
    TextColumn,
)
from treelet_lm.reports.tables import aligned


def run(
    model: ModelPath,
    inputs: Inputs = None,
    kenlm: Kenlm = None,
    interpolate: Interpolate = None,
    as_json: Json = False,
    column: TextColumn = None,
    *,
    settings: Scoring,
    reading: Reading,
    jobs: Jobs = None,
) -> None:
    """Measure the perplexity of text or of a treebank's sentences."""

    keywords: Keywords = settings | reading | {"column": column, "kenlm": kenlm, "interpolate": interpolate}
    result = treelet_lm.perplexity(treelet_lm.Model(model), inputs, **keywords, jobs=jobs)
    print(json.dumps(result, indent=2) if as_json else aligned(_rows(result)))


def _rows(result: dict[str, Any]) -> list[tuple[str, str]]:
    figure = f"{result['perplexity']:.2f}"
    if result["standard_error"] is not None:
        figure += f" (standard error {result['standard_error']:.2f})"
    if result["of"] != "sentences":
        figure += f" (of {result['of']})"
    rows = [("perplexity", figure), ("log10_prob", f"{result['log10_prob']:.4f}")]
    rows += [(name, str(result[name])) for name in ("sentences", "tokens", "oovs", "skipped")]
    if peer := result.get("kenlm"):
        rows += [("kenlm perplexity", f"{peer['perplexity']:.2f}"), ("kenlm oovs", str(peer["oovs"]))]
        if not math.isclose(peer["perplexity"], peer["perplexity_spelled"]):
            rows.append(("kenlm, spelled", f"{peer['perplexity_spelled']:.2f} (paying for unknown words as we do)"))
        rows.append(("ratio", f"{peer['ratio']:.4f}" + ("" if peer["comparable"] else " (not comparable)")))
    if result["interpolate"] is not None:
        rows.insert(1, ("interpolated", f"with KenLM's model, at a weight of {result['interpolate']:g}"))
    return [*rows, ("signature", result["signature"])]
