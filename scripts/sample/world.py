"""What the sentences are about, as read from kinds.toml and events.toml, and the choices of one sentence."""

import random
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

Option = TypeVar("Option")


class Kind(NamedTuple):
    name: str
    family: str  # animal, person, group, thing, mass or place
    nouns: list[str]
    adjectives: list[str]
    links: list[str]


class Event(NamedTuple):
    subject: Kind
    verb: str
    particle: str
    object: Kind | None
    links: list[str]
    adverb: str


def _load(name: str) -> dict:
    return tomllib.loads(Path(__file__).with_name(name).read_text("utf-8"))


def _event(line: str) -> Event:
    subject, predicate, *rest = line.split()
    verb, _, particle = predicate.partition("_")
    objects = [KINDS[part] for part in rest if part.isalpha()]
    adverb = "".join(part[1:] for part in rest if part.startswith("~"))
    links = [part for part in rest if ":" in part]
    return Event(KINDS[subject], verb, particle, objects[0] if objects else None, links, adverb)


KINDS = {
    name: Kind(name, family, *(fields.get(key, "").split() for key in ("nouns", "adjectives", "links")))
    for family, kinds in _load("kinds.toml").items()
    for name, fields in kinds.items()
}
TOPICS = {topic: [_event(line) for line in lines] for topic, lines in _load("events.toml").items()}
EVENTS = [event for events in TOPICS.values() for event in events]


class Draft:
    """One sentence in the making: its topic, the events it has told and the indices it has used."""

    def __init__(self, generator: random.Random) -> None:
        self._generator = generator
        self._indices = 0
        self._told: list[str] = []
        self.topic = TOPICS[self.pick(["owls", *TOPICS])]

    def chance(self, probability: float) -> bool:
        return self._generator.random() < probability

    def pick(self, options: Sequence[Option]) -> Option:
        # Of the generator's methods, only random() is promised to repeat across Python versions.
        return options[int(self._generator.random() * len(options))]

    def word(self, words: str) -> str:
        return self.pick(words.split())

    def weighted(self, weights: Mapping[Option, int]) -> Option:
        return self.pick([option for option, weight in weights.items() for _ in range(weight)])

    def index(self) -> int:
        self._indices += 1
        return self._indices

    def event(self, events: Sequence[Event]) -> Event:
        """One of these events, with a verb that is new to the sentence."""
        untold = [event for event in events if event.verb not in self._told]
        if not untold:
            raise DeadEnd
        event = self.pick(untold)
        self._told.append(event.verb)
        return event


class DeadEnd(Exception):
    """No event fits the sentence so far."""
