"""One whole evaluation."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import numpy as np

from app.errors import NotFound
from app.evaluation import classification, effort, simulation
from app.evaluation.bench import Bench
from app.evaluation.classification import PAPER_METHODS, ClassifierQuality
from app.evaluation.copies import CopyQuality
from app.evaluation.effort import Effort
from app.evaluation.labelled import Item, Track, read_folder, silently
from app.evaluation.ranking import RankingQuality, measure_ranking
from app.evaluation.simulation import RULES, FeedbackQuality, Task
from app.evaluation.supplied import Supplied
from app.runtime import Runtime
from app.runtime.extraction import feature_errors
from app.services.catalogue.declaring import chosen_embedder
from app.services.catalogue.space import Space
from app.services.collection import Collection
from app.services.search.request import Search
from app.settings import Settings
from app.store.catalogue import Entry
from features.registry import CLASSICAL
from features.semantic import Embedder
from retrieval.calibration import Calibration
from retrieval.learning import classifiers
from retrieval.metric import Floats

MIX = "mix"
SESSIONS = 250


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Its fields, and theirs, are the keys of `lookalike evaluate --json`."""

    images: int
    skipped: int
    classes: list[str]
    weights: dict[str, float]
    queries: int
    retrieval: dict[str, RankingQuality]
    """Of the mix, and of each feature alone."""
    sessions: int
    feedback: dict[str, FeedbackQuality]
    feedback_from_words: dict[str, FeedbackQuality]
    """With each class's name as the query. Empty without a model that reads words."""
    effort: dict[str, Effort]
    """Of a tag, of a session, and of Qdrant's rules."""
    examples_each: int
    classification: dict[str, ClassifierQuality]
    copies: CopyQuality | None = None


def evaluate_folder(
    folder: Path,
    settings: Settings,
    search: Search,
    queries: int,
    track: Track = silently,
    supplied: Supplied | None = None,
) -> tuple[Bench, Evaluation]:
    """The first `queries` images of the shuffled folder are the queries, and the first 250 get feedback."""
    with feature_errors():
        embedder = _embedder(settings)
        available = [*CLASSICAL, *([embedder.descriptor] if embedder else [])]
        own = [supplied.descriptor] if supplied else []
        available += own
        space = Space(available, {each.name: Calibration.neutral(each.size) for each in own})
        weights = space.starting_weights(search.features, search.weights)
        descriptors = list(compress(available, weights > 0))
        images = read_folder(folder, [each for each in descriptors if each not in own], track)
        chosen = weights[weights > 0] if search.features or search.weights else None
        bench = Bench(supplied.added_to(images) if supplied else images, descriptors, chosen)
        reads_words = embedder and embedder.understands_text and embedder.descriptor in descriptors
        return bench, evaluate(
            bench, queries, embedder.embed_text if embedder and reads_words else None, track
        )


def _embedder(settings: Settings) -> Embedder | None:
    """The model that the settings ask for, or else the one that their collection remembers, if there is one."""
    entries: Mapping[str, Entry] = {}
    with (
        Runtime(settings) as runtime,
        suppress(NotFound),
        Collection.existing(settings, runtime) as collection,
    ):
        entries = collection.catalogue().entries
    return chosen_embedder(entries, runtime.installed, settings)


def evaluate(
    bench: Bench, queries: int, embed_text: Callable[[str], Floats] | None, track: Track
) -> Evaluation:
    images, descriptors = bench.images, bench.space.descriptors
    asked = np.arange(min(queries, len(images.labels)))

    def steps(description: str, items: Sequence[Item] | Mapping[Item, object]) -> Iterable[Item]:
        return track(items, description=description, total=len(items))

    def sessions(description: str, tasks: list[Task]) -> dict[str, FeedbackQuality]:
        rules = steps(description, RULES) if tasks else ()
        return {name: simulation.measure_feedback(bench, RULES[name], tasks) for name in rules}

    retrieval = {
        name: measure_ranking(bench if name == MIX else Bench(images, [descriptors[name]]), asked)
        for name in steps("Ranking", [MIX, *descriptors])
    }
    examples = [simulation.by_example(bench, query) for query in asked[:SESSIONS]]
    words = [
        simulation.by_words(bench, embed_text(name.replace("_", " ")), label)
        for label, name in enumerate(images.classes)
        if embed_text
    ]
    return Evaluation(
        images=len(images.labels),
        skipped=images.skipped,
        classes=images.classes,
        weights=bench.space.by_name(bench.weights),
        queries=len(asked),
        retrieval=retrieval,
        sessions=len(examples),
        feedback=sessions("Simulating feedback", examples),
        feedback_from_words=sessions("Searching by words", words),
        effort={
            method: effort.measure_effort(bench, method, asked[: effort.SEARCHES])
            for method in steps("Finding whole classes", effort.METHODS)
        },
        examples_each=classification.examples_each(images),
        classification={
            method: classification.on_vectors(bench, method)
            for method in steps("Classifying", classifiers.METHODS)
        }
        | {
            f"{method} on {name} (paper)": classification.as_in_paper(images, descriptors[name])
            for name, method in PAPER_METHODS.items()
            if name in descriptors
        },
    )
