"""What can be decided only once all is read: the temporal nouns and the tokenisation."""

from functools import partial

from treelet_lm.corpus.hyphens import to_classic
from treelet_lm.errors import InputError
from treelet_lm.language.language import shipped
from treelet_lm.language.tokenise import Style
from treelet_lm.support.reporting import log, progress
from treelet_lm.support.storage import ArrayFile
from treelet_lm.training.job import Job, Recipe
from treelet_lm.training.reading import ReadChunk, cased, check_transforms
from treelet_lm.training.shards import RAW, READY, Corpus, Shard, add_trees
from treelet_lm.training.workspace import finished, key_of, working_file
from treelet_lm.transforms.pipeline import Pipeline
from treelet_lm.transforms.word_lists import LEARN, with_temporal_nouns
from treelet_lm.trees import PHRASE


def early_pipeline(recipe: Recipe) -> Pipeline | None:
    """None if it has yet to be learned. Either way a bad name or file is refused now."""
    learns = recipe.temporal_nouns == LEARN
    language = with_temporal_nouns(shipped(), None if learns else recipe.temporal_nouns, lambda: iter(()))
    pipeline = Pipeline(recipe.config.transforms, language)
    return None if learns else pipeline


def learned_pipeline(recipe: Recipe, chunks: list[ReadChunk]) -> Pipeline:
    raw = (chunk.shard.load(form=RAW)[0] for chunk in chunks if chunk.transforms is None)
    return Pipeline(recipe.config.transforms, with_temporal_nouns(shipped(), LEARN, lambda: raw))


def styles_of(chunks: list[ReadChunk]) -> dict[str, str]:
    """For each tokenisation that occurs, a file that follows it."""
    return {style: source for chunk in reversed(chunks) for style, source in chunk.styles.items()}


def common_style(styles: dict[str, str]) -> Style:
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
        if classic and chunk.transforms and "revised" in chunk.styles:
            raise refuse_revised(chunk.styles["revised"], classic)
    converts = bool(revised and classic)
    if converts:
        log.info("Joining the words that %s splits at hyphens, since %s keeps them whole.", revised, classic)
    learned = job.recipe.temporal_nouns == LEARN
    tasks = {
        place: (chunk.shard, converts and chunk.may_be_revised)
        for place, chunk in enumerate(chunks)
        if (converts and chunk.may_be_revised) or (learned and chunk.transforms is None)
    }
    shards = [chunk.shard for chunk in chunks]
    results = job.budget.spread()[0].map(partial(_transformed, pipeline, job.recipe.lowercase), tasks.values())
    with progress("Transforming", "shards", len(tasks)) as advance:
        for place, shard in zip(tasks, results, strict=True):
            shards[place] = shard
            advance(1)
    return Corpus(shards)


def _transformed(pipeline: Pipeline, lowercase: bool, task: tuple[Shard, bool]) -> Shard:
    shard, converts = task
    path = shard.path.with_name(key_of(shard.path.name, pipeline.digest, converts))
    if not finished(path):
        trees = shard.load(form=RAW)[0]
        trees = cased(pipeline.apply(to_classic(trees) if converts else trees), lowercase)
        with working_file(path) as writer:
            size = len(trees), int((trees.word != PHRASE).sum())
            writer.finish(add_trees(writer, READY, trees) | {"size": size})
    return Shard(path, *ArrayFile(path).metadata["size"])
