"""`train` beside KenLM's `lmplz` and `build_binary`: whole commands, on the same words, cores and memory."""

import os
import shutil
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import treelet_lm
from benchmarks.processes import TREELET_LM, Cost, measure
from benchmarks.texts import tokens_in, write_lines

_SAMPLE = Path(treelet_lm.__file__).parent / "sample" / "treebank.mrg"
_MEGABYTE = 1 << 20


def run(
    treebanks: list[Path],
    work: Path,
    kenlm_bin: Path | None = None,
    presets: Iterable[str] = ("default", "paper"),
    memory: str = "2G",
) -> dict[str, float]:
    """`PRESET_speed` is KenLM's time over ours, and `PRESET_size` our file's size over its probing file's.

    Without `kenlm_bin`, only we are measured. Working files go under TMPDIR.
    """
    results = _kenlm(treebanks, work, kenlm_bin, memory) if kenlm_bin else {}
    for preset in presets:
        model = work / f"{preset}.tlm"
        flags = ["-o", model, "--config", preset, "--memory", memory]
        measure([*TREELET_LM, "train", _SAMPLE, *flags])  # compiles, if need be
        model.unlink()
        cost, disk = measure_with_disk([*TREELET_LM, "train", *treebanks, *flags], work)
        results |= _named(preset, cost, disk, model)
        results["words"] = treelet_lm.Model(model).contents.training["words"]
        results[f"{preset}_seconds_per_million_words"] = cost.seconds / results["words"] * 1e6
        if kenlm_bin:
            results[f"{preset}_speed"] = results["kenlm_seconds"] / cost.seconds
            results[f"{preset}_size"] = results[f"{preset}_file_megabytes"] / results["kenlm_file_megabytes"]
        model.unlink()
    return results


def _kenlm(treebanks: list[Path], work: Path, folder: Path, memory: str) -> dict[str, float]:
    text, arpa, binary = write_lines(tokens_in(treebanks), work / "words"), work / "5.arpa", work / "5.bin"
    flags = ["-o", "5", "-S", memory, "-T", f"{work}/", "--skip_symbols", "--discount_fallback"]
    first, first_disk = measure_with_disk([folder / "lmplz", *flags, "--text", text, "--arpa", arpa], work)
    second, second_disk = measure_with_disk([folder / "build_binary", arpa, binary], work)
    cost = Cost(
        first.seconds + second.seconds, first.cpu_seconds + second.cpu_seconds, max(first.megabytes, second.megabytes)
    )
    figures = _named("kenlm", cost, max(first_disk, arpa.stat().st_size / _MEGABYTE + second_disk), binary)
    for path in text, arpa, binary:
        path.unlink()
    return figures


def _named(prefix: str, cost: Cost, disk: float, model: Path) -> dict[str, float]:
    figures = cost._asdict() | {"disk_megabytes": disk, "file_megabytes": model.stat().st_size / _MEGABYTE}
    return {f"{prefix}_{name}": figure for name, figure in figures.items()}


def measure_with_disk(command: list, work: Path) -> tuple[Cost, float]:
    """Also the peak megabytes of disk, as the file system's loss of free space."""
    os.sync()  # so that no command pays for writing what the one before it left
    free = least = shutil.disk_usage(work).free
    with ThreadPoolExecutor(1) as pool:
        cost = pool.submit(measure, command)
        while not wait([cost], timeout=0.1).done:
            least = min(least, shutil.disk_usage(work).free)
    return cost.result(), (free - least) / _MEGABYTE
