"""Dates in their common spellings, as ISO 8601, which filters order correctly."""

import re
from collections.abc import Collection
from datetime import date, time
from functools import lru_cache

from dateutil import parser

from app.services.images.cells import DATE
from app.services.ingest.feeds.rows import DateOrder

ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy")


def readings(cells: Collection[str]) -> dict[DateOrder, dict[str, str]]:
    """For each order under which all the cells are dates, what they then mean."""
    found: dict[DateOrder, dict[str, str]] = {}
    for order in ORDERS:
        if "dmy" in found and not any(map(depends_on_order, cells)):
            found[order] = found["dmy"]
        elif values := _read_all(cells, order):
            found[order] = values
    return found


def depends_on_order(cell: str) -> bool:
    return not cell[:4].isdigit() and bool((match := DATE.fullmatch(cell)) and match["either_way"])


def read_date(cell: str, order: DateOrder) -> str | None:
    """None if the cell is no date. `order` is for 01/02/2024: with points between, the day is always first."""
    match = DATE.fullmatch(cell)
    if not match:
        return None
    try:
        if match["either_way"] or match["dotted"]:
            day = _numeric_day(match["day"], day_first=order == "dmy" or bool(match["dotted"]))
        else:
            day = _day(match["day"])
        return f"{day}T{_time(match)}" if match["time"] else day
    except ValueError:
        return None


def _read_all(cells: Collection[str], order: DateOrder) -> dict[str, str]:
    values = {}
    for cell in cells:
        value = read_date(cell, order)
        if value is None:
            return {}
        values[cell] = value
    return values


# The parser is slow, and a feed has far fewer days than rows.
@lru_cache(50_000)
def _day(text: str, day_first: bool = False) -> str:
    day: date = parser.parse(text, dayfirst=day_first).date()
    return day.isoformat()


@lru_cache(50_000)
def _numeric_day(text: str, day_first: bool) -> str:
    """The parser swaps a month above 12 with the day. Here, that shows the order to be the wrong one."""
    day = _day(text, day_first)
    month = re.split(r"\D", text)[1 if day_first else 0]
    if date.fromisoformat(day).month != int(month):
        raise ValueError(text)
    return day


def _time(match: re.Match[str]) -> str:
    hours, _, rest = match["time"].partition(":")
    hour = int(hours)
    if match["half"]:
        hour = hour % 12 + (12 if match["half"].lower() == "pm" else 0)
    seconds = "" if ":" in rest else ":00"
    zone = (match["zone"] or "").upper().replace("UTC", "Z")
    text = f"{hour:02}:{rest}{seconds}{zone}"
    time.fromisoformat(text)  # This raises for a time such as 25:61.
    return text
