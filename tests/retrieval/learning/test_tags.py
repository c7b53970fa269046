import numpy as np
import pytest

from retrieval.learning.remaining import remaining_after
from retrieval.learning.tags.doubts import doubts
from retrieval.learning.tags.earning import with_earned
from retrieval.learning.tags.kernel import Fit, Points
from retrieval.learning.tags.lesson import MOST_EXAMPLES, Lesson
from retrieval.learning.tags.suggestions import CANDIDATES, suggest
from retrieval.metric import Layout, Metric
from retrieval.scan.index import Index
from retrieval.scan.joint import JointIndex

LAYOUT = Layout(("look", "meaning"), (16, 16), np.zeros(32), np.full(32, 1 / 16))
EVEN = np.array([0.5, 0.5])


class World:
    """Classes of the given sizes as clouds that touch. Each array is by id, and the id 0 is no image."""

    def __init__(self, sizes, spread=0.6):
        rng = np.random.default_rng(0)
        self.labels = np.append(-1, rng.permutation(np.repeat(np.arange(len(sizes)), sizes)))
        self.centres = rng.normal(0, 0.2, (len(sizes), 32))
        self.vectors = (self.centres[self.labels] + rng.normal(0, spread / 4, (len(self.labels), 32))).astype(
            "f4"
        )

    def of(self, label):
        return np.flatnonzero(self.labels == label)

    def lesson(self, members=(), refused=(), words=None):
        index = JointIndex(LAYOUT, Index.of(np.arange(1, len(self.labels)), self.vectors[1:]), {})
        return Lesson(index, EVEN, np.sort(members).astype(int), np.sort(refused).astype(int), words)

    def words_for(self, label):
        return np.append(np.full(16, np.nan), self.centres[label, 16:]).astype("f4")


@pytest.fixture
def world():
    return World([50] * 16)


def test_held_out_scores_are_those_of_a_fit_without_the_example(world):
    metric = Metric(LAYOUT, np.zeros(32), EVEN, np.ones(32))
    rows, targets, noise = world.vectors[1:31], np.arange(30) % 2.0, np.linspace(0.1, 3, 30)
    whole = Fit.of(Points.of(rows, metric), targets, noise)
    for n in (0, 7, 29):
        rest = np.arange(30) != n
        fit = Fit.of(Points.of(rows[rest], metric), targets[rest], noise[rest])
        assert fit.scores(Points.of(rows[[n]], metric).to(fit.examples)) == pytest.approx(
            whole.held_out[n], abs=1e-4
        )


@pytest.mark.parametrize("size", [20, 400])
def test_a_class_is_found_from_one_image_and_remaining_says_when(size):
    world = World([size] + [50] * 15)
    members, refused, estimates = list(world.of(0)[:1]), [], []
    while not estimates or estimates[-1] is None or estimates[-1] >= 0.05 * len(members):
        ids, probabilities, remaining = suggest(world.lesson(members, refused), 20)
        assert np.all(np.diff(probabilities) <= 0)
        estimates.append(remaining)
        members += [i for i in ids if world.labels[i] == 0]
        refused += [i for i in ids if world.labels[i] != 0]
    assert estimates[0] is None
    assert len(members) >= 0.95 * size
    assert len(refused) <= 100


def test_pages_and_filters_agree_with_the_whole_list(world):
    lesson = world.lesson(world.of(0)[:25], world.of(1)[:5])
    whole = suggest(lesson, 1000)
    assert sorted(whole.ids) == np.flatnonzero(lesson.unjudged()).tolist()
    assert np.all(np.diff(whole.probabilities) <= 0)
    assert whole.probabilities.sum() == pytest.approx(whole.remaining, rel=0.1)
    for count in (5, CANDIDATES + 5):
        assert suggest(lesson, count).ids.tolist() == whole.ids[:count].tolist()

    unrelated = suggest(lesson, 1000, world.labels == 2)
    assert sorted(unrelated.ids) == world.of(2).tolist()
    assert unrelated.remaining < 2 < 12 < suggest(lesson, 5, world.labels == 0).remaining
    assert suggest(lesson, 5, world.labels == 99).remaining == 0


def test_a_tag_of_two_kinds_finds_both_past_a_crowd_between_them():
    world = World([40, 40, 2 * CANDIDATES, 300], spread=0.3)
    world.vectors[world.of(2)] += (world.centres[:2].mean(axis=0) - world.centres[2]).astype("f4")
    found = suggest(world.lesson([*world.of(0)[:10], *world.of(1)[:10]], world.of(2)[:10]), 60)
    assert np.bincount(world.labels[found.ids]).tolist() == [30, 30]


def test_a_tag_on_most_of_the_collection():
    world = World([3000, 150, 150])
    members = world.of(0)[:2000]
    found = suggest(world.lesson(members), 900)
    assert np.mean(world.labels[found.ids] == 0) > 0.95
    assert 1000 / 3 < found.remaining <= 1300  # The truth is 1000, and the estimate is known to be low here.

    wrong = world.of(1)[:10]
    lesson = world.lesson([*world.of(0), *wrong])
    assert len(lesson.members) > MOST_EXAMPLES
    assert set(doubts(lesson, lesson.members)[0][:20]) >= set(wrong)


def test_refusals_alone_lead_away_from_them(world):
    found = suggest(world.lesson(refused=world.of(0)[:25]), 100)
    assert not np.any(world.labels[found.ids] == 0)
    assert found.remaining is None
    assert found.probabilities.max() < 0.1


def test_words_lead_until_the_images_disagree(world):
    assert np.mean(world.labels[suggest(world.lesson(words=world.words_for(3)), 20).ids] == 3) > 0.9
    one = world.of(0)[:1]
    plain = suggest(world.lesson(one), 20).ids.tolist()
    assert suggest(world.lesson(one, words=world.words_for(3)), 20).ids.tolist() == plain
    assert suggest(world.lesson(one, words=world.words_for(0)), 20).ids.tolist() != plain


def test_images_that_lack_a_feature_are_ranked_by_the_rest():
    world = World([50] * 8, spread=0.3)
    world.vectors[::2, 16:] = np.nan
    lesson = world.lesson(world.of(0)[:10])
    found = suggest(lesson, 40)
    assert np.mean(world.labels[found.ids] == 0) > 0.9
    assert np.isfinite([*found.probabilities, *doubts(lesson, lesson.members)[1]]).all()


def test_doubts_put_wrong_members_first(world):
    wrong = [world.of(label)[0] for label in (1, 2, 3)]
    lesson = world.lesson([*world.of(0), *wrong])
    ids, probabilities = doubts(lesson, lesson.members)
    assert set(ids[:3]) == set(wrong)
    assert probabilities[:3].max() < 0.5 < 0.95 < np.median(probabilities)
    alone = world.lesson(wrong[:1])
    assert doubts(alone, alone.members)[1] > 0.9


def test_an_idle_feature_earns_weight_only_by_telling_the_images_apart(world):
    members, others, weights = world.of(0)[:10], world.of(-1) + np.arange(1, 161), np.array([1.0, 0])
    noise = np.random.default_rng(1).normal(0, 0.25, (len(world.labels), 16))
    telling, useless = (
        np.hstack(pair) for pair in ([noise, world.vectors[:, 16:]], [world.vectors[:, :16], noise])
    )
    assert with_earned(LAYOUT, weights, telling[members], telling[others])[1] > 0.7
    assert with_earned(LAYOUT, weights, useless[members], useless[others])[1] == 0


def test_a_session_expects_less_as_its_hits_dry_up():
    assert remaining_after([(0, 0), (5, 5)]) is None
    assert remaining_after([(0, 0), (0, 40)]) is None
    totals = [(0, 0), (20, 0), (38, 2), (48, 12), (50, 30), (50, 50), (50, 70), (50, 90)]
    estimates = [remaining_after(totals[:end]) for end in range(3, len(totals) + 1)]
    assert estimates == sorted(estimates, reverse=True)
    assert estimates[0] > 20 > 2.5 > estimates[-1]
    assert remaining_after([(0, 0), (30, 10), (20, 10)]) == remaining_after([(0, 0), (20, 10)])
