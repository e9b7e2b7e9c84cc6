"""From shards of trees as they were read to transformed ones, once the language and the tokenisation are known."""

from collections.abc import Callable
from functools import partial

from treelet_lm.corpus.unspoken import without_punctuation
from treelet_lm.errors import InputError
from treelet_lm.language.hyphens import to_classic
from treelet_lm.language.language import Language, shipped
from treelet_lm.language.penn_tokens import Style
from treelet_lm.support.progress import log, tracked
from treelet_lm.training.hidden_rarity import raw_sample
from treelet_lm.training.job import Job, Recipe
from treelet_lm.training.reading import ReadChunk
from treelet_lm.training.shards import Corpus, Shard, write_shard
from treelet_lm.training.workspace import finished, key_of
from treelet_lm.transforms.languages import SAMPLE_WORDS, learn_language, with_dependencies
from treelet_lm.transforms.pipeline import MIXED_KINDS, Pipeline
from treelet_lm.transforms.word_lists import LEARN, with_temporal_nouns
from treelet_lm.trees import Trees

_TAKEN_AS_ENGLISH = (
    "%s does not look like English Penn-style trees, but most of the input does, so it is taken as English."
)
_LEARNED_FROM_ALL = "%s looks like English Penn-style trees, but most of the input does not; one language is learned."


def early_pipeline(recipe: Recipe) -> Pipeline | None:
    """For trees that prove to be in the expected language. None if something has yet to be learned.

    Either way a bad name or file is refused now.
    """
    language = recipe.language if isinstance(recipe.language, Language) else shipped()
    learns = recipe.temporal_nouns == LEARN
    language = with_temporal_nouns(language, None if learns else recipe.temporal_nouns, lambda: iter(()))
    pipeline = Pipeline.of(recipe.config.transforms, language)
    return None if learns or recipe.language == LEARN else pipeline


def final_pipeline(recipe: Recipe, chunks: list[ReadChunk], early: Pipeline | None) -> Pipeline:
    raw = untransformed(chunks)
    language = recipe.language if isinstance(recipe.language, Language) else shipped()
    if recipe.language == LEARN or (recipe.language is None and not _are_english(chunks)):
        if not raw.shards:
            raise InputError("cannot learn a language from trees that parse wrote; give its model as --language")
        language = learn_language(raw_sample(raw, SAMPLE_WORDS), recipe.config.transforms)
    elif not language.dependencies and {chunk.are_dependencies for chunk in chunks if not chunk.transforms} == {True}:
        language = with_dependencies(language, list(raw_sample(raw, SAMPLE_WORDS)))
    elif early:
        return early
    if recipe.temporal_nouns is not None and "temporal_nouns" in language.skipped_transforms:
        log.warning("--temporal-nouns is not used, since these trees are not English Penn-style ones.")
        return Pipeline.of(recipe.config.transforms, language)
    trees = (shard.load()[0] for shard in raw.shards)
    return Pipeline.of(recipe.config.transforms, with_temporal_nouns(language, recipe.temporal_nouns, lambda: trees))


def untransformed(chunks: list[ReadChunk]) -> Corpus:
    return Corpus([chunk.shard for chunk in chunks if not chunk.transforms])


def _are_english(chunks: list[ReadChunk]) -> bool:
    """As most of the words are. A large part that differs is reported."""
    words = sum(chunk.shard.words for chunk in chunks)
    are_english = 2 * sum(chunk.shard.words for chunk in chunks if chunk.is_english) >= words
    others = [chunk for chunk in chunks if chunk.is_english != are_english]
    if sum(chunk.shard.words for chunk in others) > 0.05 * words:
        log.warning(_TAKEN_AS_ENGLISH if are_english else _LEARNED_FROM_ALL, others[0].source)
    return are_english


def check_transforms(name: str, theirs: str | None, pipeline: Pipeline) -> None:
    if theirs not in (None, pipeline.digest):
        raise InputError(
            f"{name}: its trees are under other transforms ({theirs}, not {pipeline.digest}); "
            "give the --config, --language and --temporal-nouns that their parser was trained with"
        )


def styles_of(chunks: list[ReadChunk]) -> dict[str, str]:
    """For each tokenisation that occurs, a file that follows it."""
    return {style: source for chunk in reversed(chunks) for style, source in chunk.styles.items()}


def common_style(styles: dict[str, str], pipeline: Pipeline | None) -> Style:
    if pipeline and not pipeline.language.text.penn_tokens:
        return "learned"
    return "revised" if list(styles) == ["revised"] else "classic"


def refuse_revised(name: str, classic: str) -> InputError:
    return InputError(
        f"{name}: its trees split words at hyphens, those of {classic} do not, and transformed trees "
        "cannot be converted; parse with a model that was trained on both treebanks"
    )


def with_model_words(job: Job, chunks: list[ReadChunk], pipeline: Pipeline, classic: str | None) -> list[ReadChunk]:
    """Revised trees are converted if `classic` names a classic file, and punctuation goes if the recipe says so."""
    for chunk in chunks:
        check_transforms(chunk.source, chunk.transforms, pipeline)
        if not chunk.transforms and chunk.are_dependencies != bool(pipeline.language.dependencies):
            raise InputError(f"{chunk.source}: {MIXED_KINDS}")
        if classic and chunk.transforms and "revised" in chunk.styles:
            raise refuse_revised(chunk.styles["revised"], classic)
    if classic and (revised := styles_of(chunks).get("revised")):
        log.info("Joining the words that %s splits at hyphens, since %s keeps them whole.", revised, classic)
        chunks = _rewritten(job, chunks, to_classic, "classic", lambda chunk: chunk.may_be_revised)
    if job.recipe.no_punctuation and (sentences := sum(chunk.shard.sentences for chunk in chunks)):
        if not (chunks := _rewritten(job, chunks, _unpunctuated, "unpunctuated", lambda _: True)):
            raise InputError("the input holds nothing but punctuation")
        if lost := sentences - sum(chunk.shard.sentences for chunk in chunks):
            log.info("Left out %s trees that hold nothing but punctuation.", f"{lost:,}")
    return chunks


def transformed(job: Job, chunks: list[ReadChunk], pipeline: Pipeline) -> Corpus:
    """All the trees, under the transforms, and in lower case if the recipe says so."""
    chunks = _rewritten(job, chunks, pipeline.apply, pipeline.digest, lambda chunk: not chunk.transforms)
    if job.recipe.lowercase:
        lowered = partial(Trees.respelled, rewrite=pipeline.language.lowered)
        chunks = _rewritten(job, chunks, lowered, f"lowered {pipeline.digest}", lambda _: True)
    return Corpus([chunk.shard for chunk in chunks])


def _unpunctuated(trees: Trees) -> Trees:
    return without_punctuation(trees)[0]


def _rewritten(
    job: Job, chunks: list[ReadChunk], rewrite: Callable[[Trees], Trees], key: str, wants: Callable[[ReadChunk], bool]
) -> list[ReadChunk]:
    """With a new shard for each chunk that `wants` one. `key` stands for `rewrite`. Chunks left empty are dropped."""
    old = [chunk.shard for chunk in chunks if wants(chunk)]
    results = job.budget.spread()[0].map(partial(_rewritten_shard, rewrite, key), old)
    new = dict(zip(old, tracked(results, "Transforming", "shards", len(old)), strict=True))
    return [chunk._replace(shard=shard) for chunk in chunks if (shard := new.get(chunk.shard, chunk.shard)).words]


def _rewritten_shard(rewrite: Callable[[Trees], Trees], key: str, shard: Shard) -> Shard:
    path = shard.path.with_name(key_of(shard.path.name, key))
    return Shard.of(finished(path) or write_shard(path, rewrite(shard.load()[0]), {}, {}))
