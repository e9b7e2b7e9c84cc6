import json
import sys
from typing import Annotated, Any

from typer import Option

import treelet_lm
from treelet_lm.cli.options import Json, ModelPath
from treelet_lm.reports.tables import aligned

_INPUTS_SHOWN = _SYMBOLS_SHOWN = 10


def run(
    model: ModelPath,
    as_json: Json = False,
    verify: Annotated[bool, Option("--verify", help="Check every byte now, even in a file over 512 MB.")] = False,
    vocab: Annotated[bool, Option("--vocab", help="Print only the words, from frequent to rare.")] = False,
    language: Annotated[bool, Option("--language", help="Print only the language, as a TOML file.")] = False,
) -> None:
    """Describe a model: its inputs, settings, sizes and discounts."""
    import tomli_w

    opened = treelet_lm.Model(model)
    described = treelet_lm.describe(opened, verify)
    if language:
        settings = opened.vocabulary.language.to_json()
        print(json.dumps(settings, indent=2) if as_json else tomli_w.dumps(settings))
    elif vocab and as_json:
        print(json.dumps(opened.vocabulary.words().tolist()))
    elif vocab:
        sys.stdout.buffer.write(opened.vocabulary.words().data.tobytes())
    elif as_json:
        print(json.dumps(described, indent=2))
    else:
        details = [_latent(described["latent"])] if described["latent"] else map(_chain, described["chains"])
        print(aligned(_summary(described)), *details, sep="\n\n")


def _summary(described: dict[str, Any]) -> list[tuple[str, str]]:
    training = dict(described["training"])
    inputs = [f"{one['name']} ({one['checksum']})" for one in training.pop("inputs")] or ["trees from Python"]
    if len(inputs) > _INPUTS_SHOWN:
        inputs[_INPUTS_SHOWN:] = [f"and {len(inputs) - _INPUTS_SHOWN:,} more, which --json lists"]
    return [
        ("model", f"{described['path']} ({_size(described['bytes'])})"),
        ("written by", f"treelet-lm {described['written_by']}, format {described['format']}"),
        *[("verified", "every checksum holds")] * described["verified"],
        *(("" if index else "inputs", name) for index, name in enumerate(inputs)),
        *((name.replace("_", " "), _shown(value)) for name, value in training.items()),
        ("language", described["language"]),
        ("config", described["config"]),
        ("transforms", f"{', '.join(described['transforms']) or 'none'} ({described['transforms_hash']})"),
        *[("parts", ", ".join(described["parts"]))] * bool(described["parts"]),
        *[("network", _shown(described["network"]))] * bool(described["network"]),
        ("mixes", ", ".join(f"{mix} ({weights} weights)" for mix, weights in described["mixes"].items())),
        ("vocabulary", f"{described['vocabulary']:,} words; others are {described['unknown_words']}"),
        ("lowercase", _shown(described["lowercase"])),
        ("punctuation", "ignored" if described["no_punctuation"] else "scored"),
        ("symbols", _shown(described["symbols"])),
        ("signature", described["signature"]),
    ]


def _chain(chain: dict[str, Any]) -> str:
    rows = [("  context", f"{'events':>13}  discounts")]
    for level, (events, discounts) in enumerate(zip(chain["events"], chain["discounts"], strict=True)):
        numbers = " ".join(f"{discount:.3f}" for discount in discounts)
        note = "  (fallback)" if level in chain["fallback_levels"] else ""
        rows.append((f"  + {chain['fields'][level - 1]}" if level else "  none", f"{events:>13,}  {numbers}{note}"))
    return f"{chain['name']} ({_size(chain['bytes'])})\n{aligned(rows)}"


def _latent(latent: dict[str, Any]) -> str:
    rows = [("  round", f"{'states':>7}  log10 likelihood")]
    for number, one in enumerate(latent["rounds"], 1):
        rows.append((f"  {number}", f"{one['states']:>7,}  {one['after_merge'][-1]:>16,.0f}"))
    most = _shown(dict(list(latent["states"].items())[:_SYMBOLS_SHOWN]))
    return f"hidden states, learned from {latent['words']:,} words\n{aligned(rows)}\n  the most are of {most}"


def _shown(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name}: {_shown(part)}" for name, part in value.items()) or "none"
    if isinstance(value, list):
        return "; ".join(map(_shown, value)) or "none"
    if value is None or isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:,}" if isinstance(value, int) else str(value)


def _size(size: int) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 100_000 else f"{size / 1e3:.1f} kB"
