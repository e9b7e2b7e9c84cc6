"""The public `Model`."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from itertools import chain
from typing import TYPE_CHECKING, Any

from treelet_lm.corpus.writing import to_nltk
from treelet_lm.errors import InputError, SettingError
from treelet_lm.explaining.explanation import Explanation, analysis_of
from treelet_lm.generation.latent_sampler import LatentSampler
from treelet_lm.generation.samplers import Sampler, TreeSampler
from treelet_lm.incremental.states import (
    NO_MIDDLE,
    FullScoreReturn,
    State,
    StateReader,
    reader_of,
)
from treelet_lm.incremental.surprisal import Surprisal
from treelet_lm.latent.scorer import LatentScorer
from treelet_lm.lines.records import EMPTY, Record, Scores, Totals, checked, records_in
from treelet_lm.lines.sentences import Sentence, Tokens, is_tree, many, sentences_of, single
from treelet_lm.lines.settings import WORD_BEAM, Settings
from treelet_lm.model.given_trees import scores_of_trees
from treelet_lm.model.methods import Methods
from treelet_lm.model.signature import signature_of
from treelet_lm.modelfile.contents import Contents, open_contents
from treelet_lm.parsers.own_parses import TEXT, parses_of_line
from treelet_lm.scoring.pruning import PARSING_BEAM
from treelet_lm.scoring.scorer import Scorer
from treelet_lm.support.files import PathLike, replacing
from treelet_lm.support.strings import Strings

if TYPE_CHECKING:
    import nltk


class Model:
    """A trained model, mapped from its file. It is safe across threads, and pickles as its path and its checksum.

    Keywords here set the defaults for scoring, and each method takes the same ones: see `Settings`.
    """

    def __init__(self, path: PathLike, **settings: Any) -> None:
        self._start(open_contents(os.path.expanduser(path)), settings)

    def _start(self, contents: Contents, settings: dict[str, Any]) -> None:
        self.contents, self.path, self.digest = contents, contents.path, contents.digest
        self.vocabulary, self.tokeniser = contents.vocabulary, contents.tokeniser
        self.transforms = contents.pipeline.digest  # the HASH of `# treelet-lm transforms=HASH`
        self.settings = Settings().updated(**settings)
        self.has_own_mix = settings.get("mix") is not None  # else each job takes the mix that suits it
        self.methods = Methods(contents)

    def __getstate__(self) -> tuple[Contents, dict[str, Any]]:
        return self.contents, asdict(self.settings) | {"mix": self.settings.mix if self.has_own_mix else None}

    def __setstate__(self, state: tuple[Contents, dict[str, Any]]) -> None:
        self._start(*state)

    def __repr__(self) -> str:
        return f"Model({self.path!r})"

    def __contains__(self, word: object) -> bool:
        """Whether the model knows this token, which it then need not spell out or take as `<unk>`."""
        tokens = self.tokens([word]) if isinstance(word, str) else []
        return bool(tokens and self.vocabulary.ids(Strings.of(tokens))[0] >= self.vocabulary.first_word)

    def sentences(self, line: Sentence, **settings: Any) -> list[Tokens]:
        """The tokens of each sentence of a line. Case is kept: a lower-cased model folds it as it looks words up."""
        return sentences_of(line, self.tokeniser, self.settings.updated(**settings))

    def tokens(self, sentence: Sentence, tokenized: bool | None = None, **settings: Any) -> Tokens:
        """Those of `sentences`, end to end."""
        return list(chain.from_iterable(self.sentences(sentence, tokenized=tokenized, **settings)))

    def save(self, path: PathLike) -> None:
        with replacing(path) as file, self.contents.file.reading():
            file.write(self.contents.file.mapping)

    def score(self, sentence: Sentence, bos: bool = True, eos: bool = True, **settings: Any) -> float:
        """The log10 probability. Without `eos`, it is that of a prefix, which may go on in any way."""
        if bos and eos:
            return self._record(sentence, settings).log10_prob
        return sum((score.log_prob for score in self.full_scores(sentence, bos, eos, **settings)), 0.0)

    def slor(self, sentence: Sentence, **settings: Any) -> float:
        """The log10 probability, less that under the unigram model, for each word and the sentence's end."""
        return self._record(sentence, settings).slor

    def fluency(self, sentence: Sentence, **settings: Any) -> float:
        """As `slor`, but nonsense gains nothing by being rare, nor a loop by being predictable."""
        return self._record(sentence, settings).fluency

    def score_tree(self, tree: "nltk.Tree | str", **settings: Any) -> float:
        """The log10 probability of a tree and its words together. It may be one that `parse` returned."""
        trees = tree if is_tree(tree) and tree.label() == TEXT else [tree]  # type: ignore[union-attr]
        return sum(self._record(one, settings | {"method": "given"}).log10_prob for one in trees)

    def perplexity(self, sentences: Iterable[Sentence], *, jobs: int | None = None, **settings: Any) -> float:
        """Per word and sentence end. Blank lines are passed over; any other sentence must have a score."""
        totals = Totals()
        for record in self.score_batch(sentences, jobs=jobs, **settings):
            totals.add(checked(record) if record.status != EMPTY else record)
        return totals.perplexity

    def score_batch(
        self, sentences: Iterable[Sentence], *, jobs: int | None = None, **settings: Any
    ) -> Iterator[Record]:
        """One record for each line, in order, computed on all cores as they are asked for."""
        batches = self._scores(many(sentences), self.settings.updated(**settings), jobs)
        return records_in(self.methods.case_check.watch(batches, Scores.texts))

    def surprisal(self, sentence: Sentence, **options: Any) -> list[Surprisal]:
        """In bits: a row for each word, and one for the end. The options are those of `surprisal_batch`."""
        options["jobs"] = 1
        return next(self.surprisal_batch([single(sentence, self)], **options))

    def surprisal_batch(
        self, sentences: Iterable[Sentence], *, jobs: int | None = None, **options: Any
    ) -> Iterator[list[Surprisal]]:
        """The rows of each line, in order. `unit` may be "token". With `kenlm`, rows also have that model's bits."""
        return self.methods.surprisals([many(sentences)], self.settings, jobs=jobs, **options)

    def predict(self, prefix: Sentence = "", n: int = 10, **settings: Any) -> list[tuple[str, float]]:
        """The n likeliest next tokens with their log10 probabilities, likeliest first. `</s>` is the end."""
        if n < 1:
            raise SettingError("n is how many words to give, and must be at least 1")
        return self._state_reader(settings).likeliest(single(prefix, self), n)

    def full_scores(
        self, sentence: Sentence, bos: bool = True, eos: bool = True, **settings: Any
    ) -> Iterator[FullScoreReturn]:
        """As KenLM's: (log10 probability, words of context + 1, oov) for each token, and for the end if `eos`."""
        if not bos:
            raise SettingError(f"bos=False: {NO_MIDDLE}")
        return self._state_reader(settings).full_scores(single(sentence, self), eos)

    def BeginSentenceWrite(self, state: State, **settings: Any) -> None:
        """As KenLM's: make this the state before a sentence's first word. States after it keep these settings."""
        state.become(self._state_reader(settings).start())

    def NullContextWrite(self, state: State) -> None:
        raise SettingError(f"{NO_MIDDLE}; use BeginSentenceWrite")

    def BaseScore(self, in_state: State, word: str, out_state: State) -> float:
        """As KenLM's: the log10 probability of a token, or of `</s>`. `out_state` becomes the state after it."""
        return self.BaseFullScore(in_state, word, out_state).log_prob

    def BaseFullScore(self, in_state: State, word: str, out_state: State) -> FullScoreReturn:
        [(score, after)] = reader_of(self.contents, [in_state]).read([in_state], [word])
        out_state.become(after)
        return score

    def advance(self, states: Sequence[State], words: Sequence[str]) -> list[tuple[float, State]]:
        """`BaseScore` for many states at once, which is faster: each word's log10 probability, and the new state."""
        if len(states) != len(words):
            raise InputError(f"give one word for each state, not {len(words):,} for {len(states):,}")
        read = reader_of(self.contents, states).read(states, words) if states else []
        return [(score.log_prob, after) for score, after in read]

    def parse(
        self,
        sentence: Sentence,
        k: int = 1,
        *,
        mix: str | None = None,
        tokenized: bool | None = None,
        split: str | None = None,
        beam: float = PARSING_BEAM,
        format: str = "model",
    ) -> list[tuple[Any, float]]:
        """The model's own k best trees, distinct and in its symbols, each with its log10 probability.

        With `format="treebank"` they are as the training treebank had them: `nltk.Tree`s, or strings of CoNLL-U.
        """
        chosen = self.settings.updated(mix=mix, tokenized=tokenized, split=split, beam=beam, method="forest")
        return parses_of_line(self.contents, single(sentence, self), k, chosen, format)

    def explain(self, sentence: Sentence, other: Sentence | None = None, **settings: Any) -> Explanation:
        """The best tree, with each production's and word's cost. With `other`, where the scores part."""
        sentences = [sentence] if other is None else [sentence, other]
        chosen, analyses = self.settings.updated(**settings), []
        for place, line in enumerate((single(one, self) for one in sentences), 1):
            record, trees = self._record(line, settings, place), self.methods.best_trees(line, chosen)
            analyses.append(analysis_of(record, self.scorer(chosen.mix), trees, self._own_surprisals(line, chosen)))
        return Explanation(tuple(analyses), self.signature(**settings))

    def _own_surprisals(self, line: Sentence, settings: Settings) -> list[Surprisal]:
        """Empty if the tree to explain came from elsewhere, or the model cannot read word by word."""
        if settings.method == "given" or settings.parser:
            return []
        if settings.method != "incremental":
            settings = settings.word_by_word(beam=WORD_BEAM)
        try:
            self.methods.word_scorer(settings)
        except InputError:
            return []
        return self.surprisal(line, **asdict(settings))

    def generate(
        self,
        n: int = 10,
        *,
        seed: int | None = None,
        min_words: int = 1,
        max_words: int | None = None,
        trees: bool = False,
        mix: str | None = None,
    ) -> list[Any]:
        """Samples from the model: tokens joined by spaces or, with `trees`, `nltk.Tree`s in its symbols."""
        sampler = self.sampler(mix, seed, min_words, max_words)
        return [one for batch in sampler.batches(n) for one in (to_nltk(batch) if trees else batch.texts().tolist())]

    def signature(self, **settings: Any) -> str:
        """All that two figures must share, or differ in knowingly, to be compared."""
        chosen = self.settings.updated(**settings)
        parser = self.methods.outside_parser(chosen.parser).identity if chosen.parser else "built-in"
        return signature_of(self.contents, chosen, parser)

    def scorer(self, mix: str) -> Scorer | LatentScorer:
        return self.contents.scorer(mix)

    def sampler(self, mix: str | None, seed: int | None, min_words: int, max_words: int | None) -> Sampler:
        if isinstance(scorer := self.scorer(mix or self.settings.mix), LatentScorer):
            return LatentSampler(scorer, seed, min_words, max_words)
        return TreeSampler(scorer, seed, min_words, max_words)

    def _state_reader(self, settings: dict[str, Any]) -> StateReader:
        return self.methods.state_reader(self.settings.word_by_word(**settings))

    def _scores(self, lines: Iterable[Any], settings: Settings, jobs: int | None, first: int = 1) -> Iterator[Scores]:
        if settings.method == "given":
            return scores_of_trees(self.contents, lines, settings, jobs)
        return self.methods.scores([lines], settings, jobs, first)

    def _record(self, sentence: Sentence, settings: dict[str, Any], place: int = 1) -> Any:
        """The record of one line, which must have a score."""
        chosen = self.settings.updated(**settings)
        line = sentence if chosen.method == "given" else single(sentence, self)
        records = list(records_in(self._scores([line], chosen, jobs=1, first=place)))
        if len(records) != 1:
            raise InputError(f"this holds {len(records)} trees where one was expected; use score_batch")
        return checked(records[0])
