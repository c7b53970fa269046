"""One field of every image as flat arrays, so that a filter costs a few vector operations."""

import operator
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from retrieval.metric import Doubles, Ids, Mask

ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
EXACT_INTEGERS = 2**53
NO_WORD = -1


class Condition(NamedTuple):
    field: str
    operator: str
    """`=`, `!=` or one of ORDERINGS."""
    choices: tuple[str, ...]
    """Any of them may match. Each is read as the type of the value that it is compared with."""


@dataclass(frozen=True, eq=False)
class Column:
    """An entry for each value of each image: a list gives several, and null or an object gives none."""

    ids: Ids = field(default_factory=lambda: np.empty(0, np.int64))
    numbers: Doubles = field(default_factory=lambda: np.empty(0))
    """NaN for what is not a number."""
    words: Ids = field(default_factory=lambda: np.empty(0, np.int64))
    """Places in the vocabulary, of strings, of true and false, and of integers too long for a float."""
    vocabulary: dict[str, int] = field(default_factory=dict)

    def updated(self, values: Iterable[tuple[int, object]], gone: Iterable[int]) -> Self:
        """This column with the `gone` ids dropped, and then these values added."""
        vocabulary = self.vocabulary.copy()
        ids, numbers, words = [], [], []
        for image_id, value in values:
            for item in value if isinstance(value, list) else [value]:
                if isinstance(item, str | int | float):
                    number, word = _entry(item)
                    ids.append(image_id)
                    numbers.append(number)
                    words.append(NO_WORD if word is None else vocabulary.setdefault(word, len(vocabulary)))
        kept = ~np.isin(self.ids, np.fromiter(gone, np.int64))
        return type(self)(
            np.append(self.ids[kept], np.array(ids, np.int64)),
            np.append(self.numbers[kept], numbers),
            np.append(self.words[kept], np.array(words, np.int64)),
            vocabulary,
        )

    def matches(self, condition: Condition, size: int) -> Mask:
        """Which of the ids below `size` meet the condition."""
        entries = np.zeros(len(self.ids), bool)
        for choice in condition.choices:
            if condition.operator in ORDERINGS:
                entries |= self._ordered(condition.operator, choice)
            else:
                entries |= self._equal(choice)
        mask = np.zeros(size + 1, bool)
        mask.put(self.ids[entries], True, mode="clip")  # ids past the end fall into a spare place
        return ~mask[:size] if condition.operator == "!=" else mask[:size]

    def counts(self) -> dict[str, int]:
        """How often each word occurs."""
        counts = np.bincount(self.words[self.words != NO_WORD], minlength=len(self.vocabulary))
        return {word: count for word, count in zip(self.vocabulary, counts.tolist(), strict=True) if count}

    def _equal(self, text: str) -> Mask:
        equal: Mask = self.words == self.vocabulary.get(text, len(self.vocabulary))
        if not np.isnan(number := _number(text)):
            equal |= (self.numbers == number) & (self.words == NO_WORD)
        return equal

    def _ordered(self, symbol: str, text: str) -> Mask:
        compare = ORDERINGS[symbol]
        ordered: Mask = compare(self.numbers, _number(text))
        if self.vocabulary:
            by_word = np.array([*(compare(word, text) for word in self.vocabulary), False])
            ordered |= by_word[self.words] & np.isnan(self.numbers)
        return ordered


def _entry(item: str | int | float) -> tuple[float, str | None]:
    if isinstance(item, str):
        return np.nan, item
    if isinstance(item, bool):
        return np.nan, str(item).lower()
    return item, str(item) if isinstance(item, int) and abs(item) >= EXACT_INTEGERS else None


def _number(text: str) -> float:
    with suppress(ValueError):
        return float(text)
    return np.nan
