"""Why a reader leaves a sentence out, and the limits of one tree."""

MAX_NODES = 10_000  # below the root
MAX_DEPTH = 1_000  # of phrases below the root

SOUND, NO_PARSE, NO_WORDS, UNCLOSED, OVERCLOSED, STRAY, UNTAGGED, UNLABELLED, EMPTY, LARGE, DEEP = range(11)
BAD_COLUMNS, BAD_NUMBERS, BAD_HEAD, CYCLE, NO_HEADS, NO_FORMS = range(11, 17)
CAUSES = {
    NO_PARSE: "the sentence has no parse",
    NO_WORDS: "the tree has no words",
    UNCLOSED: "a closing bracket is missing",
    OVERCLOSED: "there is a closing bracket too many",
    STRAY: "there is text outside any tree",
    UNTAGGED: "a word has no tag of its own, or holds a bracket",
    UNLABELLED: "a bracket inside the tree has no label",
    EMPTY: "a bracket holds no word",
    LARGE: f"the tree has more than {MAX_NODES:,} nodes",
    DEEP: f"the tree is more than {MAX_DEPTH:,} levels deep",
    BAD_COLUMNS: "a line of the sentence lacks its word, or has too few or too many columns",
    BAD_NUMBERS: "the sentence's words are not numbered in order from 1",
    BAD_HEAD: "a word's head is not a word of its sentence",
    CYCLE: "the sentence's heads form a cycle",
    NO_HEADS: "the sentence has words with no heads",
    NO_FORMS: "the forms of the sentence's words are missing",
}
