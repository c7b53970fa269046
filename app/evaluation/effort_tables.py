"""The effort of finding a class, and the calibration of the estimates on the way, as tables of text."""

from collections.abc import Mapping

from app.evaluation.effort import GOAL, STOPPING_SHARE, Effort
from app.evaluation.tables import Table


def effort_tables(efforts: Mapping[str, Effort]) -> list[Table]:
    return [
        Table(
            f"Marks to find {GOAL:.0%} of a class, and to stop when under {STOPPING_SHARE:.0%} more remain",
            ["Method", "Marks to find", "Marks at the stop", "Recall at the stop"],
            [
                [
                    name,
                    f"{each.marks_to_goal:.0f}",
                    _figure(each.marks_at_stop, 0),
                    _figure(each.recall_at_stop, 3),
                ]
                for name, each in efforts.items()
            ],
        ),
        Table(
            "Calibration of `remaining`",
            ["Method", "Rounds", "Said to remain", "Remained"],
            [_row(name, band, 1) for name, each in efforts.items() for band in each.remaining],
        ),
        Table(
            "Calibration of `probability`",
            ["Method", "Suggestions", "Probability", "Share relevant"],
            [_row(name, band, 2) for name, each in efforts.items() for band in each.probability],
        ),
    ]


def _row(name: str, band: Mapping[str, float], decimals: int) -> list[str]:
    return [name, _figure(band["count"], 0), _figure(band["said"], decimals), _figure(band["true"], decimals)]


def _figure(number: float | None, decimals: int) -> str:
    return "" if number is None else f"{number:.{decimals}f}"
