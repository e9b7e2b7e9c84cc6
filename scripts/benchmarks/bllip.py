"""The BLLIP parser's first stage, in a process of its own: it can load only one model, once."""

import json
import subprocess
from pathlib import Path

_PARSE = """
import json, sys, time
from bllipparser import RerankingParser

parser = RerankingParser()
parser.load_parser_model(sys.argv[1], nbest=int(sys.argv[2]))
sentences, started = json.load(sys.stdin), time.perf_counter()
lists = [parser.parse(tokens, rerank=False) for tokens in sentences]
seconds = time.perf_counter() - started
print(json.dumps([seconds, [str(parses[0].ptb_parse) if len(parses) else None for parses in lists]]))
"""


def bllip_parses(python: str, model: Path, sentences: list[list[str]], k: int) -> tuple[float, list[str | None]]:
    """The seconds that k-best parsing takes, loading aside, and each sentence's best tree."""
    command = [python, "-c", _PARSE, str(model / "parser"), str(k)]
    seconds, trees = json.loads(subprocess.check_output(command, input=json.dumps(sentences), text=True))
    return seconds, trees
