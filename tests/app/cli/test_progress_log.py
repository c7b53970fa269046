import logging

import pytest

from app.cli.progress_log import ProgressLog
from app.runtime.jobs import Jobs


@pytest.fixture
def lines_of(caplog):
    """The log of a job whose three steps each take some seconds."""
    caplog.set_level(logging.INFO)

    def run(kind, seconds):
        now = 0
        with Jobs([ProgressLog(lambda: now)]).run(kind, "pictures", 3) as job:
            for _ in range(3):
                now += seconds
                job.progress.done += 1
                job.report()
        return caplog.messages

    return run


def test_the_brief_comparisons_that_follow_each_change_are_not_logged(lines_of):
    assert lines_of("duplicates", seconds=0.1) == []


def test_a_long_comparison_is_logged_every_few_seconds(lines_of):
    assert lines_of("duplicates", seconds=1) == ["Comparing pictures: 2 of 3", "Comparing pictures: done."]


def test_a_brief_job_of_another_kind_is_logged(lines_of):
    assert lines_of("import", seconds=0.1) == ["Adding pictures: 0 of 3", "Adding pictures: done."]
