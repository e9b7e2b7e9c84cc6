"""What can be decided only once all is read: the language, its temporal nouns and the tokenisation."""

from functools import partial

from treelet_lm.corpus.dependencies import are_dependencies
from treelet_lm.corpus.unspoken import without_punctuation
from treelet_lm.errors import InputError
from treelet_lm.language.hyphens import to_classic
from treelet_lm.language.language import Language, shipped
from treelet_lm.language.tokenise import Style
from treelet_lm.support.reporting import log, progress
from treelet_lm.support.storage import ArrayFile
from treelet_lm.training.examples import add_examples
from treelet_lm.training.hidden_rarity import raw_sample
from treelet_lm.training.job import Job, Recipe
from treelet_lm.training.reading import ReadChunk, cased, check_transforms
from treelet_lm.training.shards import RAW, READY, Corpus, Shard, add_trees
from treelet_lm.training.workspace import finished, key_of, working_file
from treelet_lm.transforms.languages import SAMPLE_WORDS, learn_language, with_dependencies
from treelet_lm.transforms.pipeline import MIXED_KINDS, Pipeline
from treelet_lm.transforms.word_lists import LEARN, with_temporal_nouns
from treelet_lm.trees import PHRASE


def early_pipeline(recipe: Recipe) -> Pipeline | None:
    """For trees that prove to be in the expected language. None if something has yet to be learned.

    Either way a bad name or file is refused now.
    """
    language = recipe.language if isinstance(recipe.language, Language) else shipped()
    learns = recipe.temporal_nouns == LEARN
    language = with_temporal_nouns(language, None if learns else recipe.temporal_nouns, lambda: iter(()))
    pipeline = Pipeline.of(recipe.config.transforms, language)
    return None if learns or recipe.language == LEARN or recipe.no_punctuation else pipeline


def final_pipeline(recipe: Recipe, chunks: list[ReadChunk], early: Pipeline | None) -> Pipeline:
    raw = Corpus([chunk.shard for chunk in chunks if chunk.has_raw])
    language = recipe.language if isinstance(recipe.language, Language) else shipped()
    if recipe.language == LEARN or not _are_english(chunks):
        if not raw.shards:
            raise InputError("cannot learn a language from trees that parse wrote; give its model as --language")
        language = learn_language(raw_sample(raw, SAMPLE_WORDS), recipe.config.transforms)
    elif raw.shards and not language.dependencies and are_dependencies(raw.shards[0].load(form=RAW)[0]):
        language = with_dependencies(language, list(raw_sample(raw, SAMPLE_WORDS)))
    elif early:
        return early
    if recipe.temporal_nouns is not None and "temporal_nouns" in language.skipped_transforms:
        log.warning("--temporal-nouns is not used, since these trees are not English Penn-style ones.")
        return Pipeline.of(recipe.config.transforms, language)
    trees = (shard.load(form=RAW)[0] for shard in raw.shards)
    return Pipeline.of(recipe.config.transforms, with_temporal_nouns(language, recipe.temporal_nouns, lambda: trees))


def _are_english(chunks: list[ReadChunk]) -> bool:
    """As most of the words are. A large part that is not is reported."""
    others = [chunk for chunk in chunks if not chunk.is_english]
    share = sum(chunk.shard.words for chunk in others) / max(sum(chunk.shard.words for chunk in chunks), 1)
    if 0.05 < share <= 0.5:
        log.warning(
            "%s does not look like English Penn-style trees, but most of the input does, so it is taken as English.",
            others[0].source,
        )
    return share <= 0.5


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


def settled(job: Job, chunks: list[ReadChunk], pipeline: Pipeline, classic: str | None) -> Corpus:
    """The shards, all transformed. Revised trees are converted if `classic` names a classic file."""
    revised = styles_of(chunks).get("revised")
    for chunk in chunks:
        check_transforms(chunk.source, chunk.transforms, pipeline)
        if chunk.ready_by != pipeline.digest and not chunk.has_raw:
            if pipeline.language.dependencies:
                raise InputError(f"{chunk.source}: {MIXED_KINDS}")
            raise InputError(
                f"{chunk.source}: holds English Penn-style trees, and most of the input does not; "
                "leave it out, or give --language learn to learn one language from all"
            )
        if classic and chunk.transforms and "revised" in chunk.styles:
            raise refuse_revised(chunk.styles["revised"], classic)
    converts = bool(revised and classic)
    if converts:
        log.info("Joining the words that %s splits at hyphens, since %s keeps them whole.", revised, classic)
    tasks = {
        place: (chunk.shard, converts and chunk.may_be_revised, chunk.has_raw)
        for place, chunk in enumerate(chunks)
        if (converts and chunk.may_be_revised) or chunk.ready_by != pipeline.digest or job.recipe.no_punctuation
    }
    shards = [chunk.shard for chunk in chunks]
    results = job.budget.spread()[0].map(
        partial(_transformed, pipeline, job.recipe.lowercase, job.recipe.no_punctuation), tasks.values()
    )
    with progress("Transforming", "shards", len(tasks)) as advance:
        for place, shard in zip(tasks, results, strict=True):
            shards[place] = shard
            advance(1)
    if shards and not any(shard.words for shard in shards):
        raise InputError("the input holds nothing but punctuation")
    if lost := sum(chunk.shard.sentences for chunk in chunks) - sum(shard.sentences for shard in shards):
        log.info("Left out %s trees that hold nothing but punctuation.", f"{lost:,}")
    return Corpus([shard for shard in shards if shard.words])


def _transformed(pipeline: Pipeline, lowercase: bool, no_punctuation: bool, task: tuple[Shard, bool, bool]) -> Shard:
    shard, converts, is_raw = task
    path = shard.path.with_name(key_of(shard.path.name, pipeline.digest, converts, no_punctuation))
    if not finished(path):
        trees = shard.load(form=RAW if is_raw else READY)[0]
        trees = to_classic(trees) if converts else trees
        trees = without_punctuation(trees)[0] if no_punctuation else trees
        ready = cased(pipeline.apply(trees) if is_raw and len(trees) else trees, lowercase, pipeline)
        with working_file(path) as writer:
            size = len(ready), int((ready.word != PHRASE).sum())
            examples = add_examples(writer, trees) if is_raw else {}
            writer.finish(add_trees(writer, READY, ready) | examples | {"size": size})
    return Shard(path, *ArrayFile(path).metadata["size"])
