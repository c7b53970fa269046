import numpy as np

from app.evaluation.effort import Page, Tally, _search


def test_the_cost_and_the_stop_are_counted_with_the_first_image():
    wanted = np.arange(100) < 10
    rows = [[1, 2, 3, 50], [4, 5, 51, 52], [53, 6, 7, 8], [54, 55, 56, 9]]
    pages = [
        Page(np.array(page), np.full(4, 0.5), remaining)
        for page, remaining in zip(rows, [None, 5.0, 0.1, 0.0], strict=True)
    ]
    tally = Tally()
    _search(iter(pages), wanted, tally, estimates=True)
    assert tally.costs == [12]
    assert tally.stops == [(9, 0.6)]
    assert tally.remaining == [(5.0, 6), (0.1, 4), (0.0, 1)]
    assert sum(hit for _, hit in tally.probability) == 8
