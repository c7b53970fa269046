"""Notes on columns that were probably meant to be read as something else."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from itertools import islice

from app.services.images.cells import BOOLEANS
from app.services.ingest.feeds import dates, numbers
from app.services.ingest.feeds.rows import FirstLines, shown

SAMPLE = 200
RECENT_DAYS = range(40_179, 49_310)
"""The numbers by which spreadsheets count the days from 2010 to 2034."""
_CURRENCY = r"[$€£¥₹]"
_AMOUNT = re.compile(rf"{_CURRENCY}\s?-?\d[\d.,\s]*|-?\d[\d.,\s]*?(?:\s?{_CURRENCY}|\s?%|\s[A-Za-z]{{1,3}})")


def why_number(name: str, cells: FirstLines, values: Mapping[str, float]) -> str | None:
    if not all(int(value) in RECENT_DAYS for value in values.values()):
        return None
    cell, line = next(iter(cells.items()))
    return (
        f"`{name}` holds numbers, such as {cell} on line {line}, that a spreadsheet also uses for days. "
        "If they are dates, format the column as dates, and save it again."
    )


def why_text(name: str, cells: FirstLines) -> str | None:
    """None if the column seems to be meant as text."""
    sample = list(islice(cells, SAMPLE))
    if all(_AMOUNT.fullmatch(cell) for cell in sample):
        return (
            f"`{name}` is text, since line {cells[sample[0]]} has {shown(sample[0])}. "
            "To filter by it as a number, move the unit into the header."
        )
    tests: list[tuple[str, Callable[[str], object]]] = [
        ("numbers", partial(numbers.is_number, mark=".")),
        ("numbers", partial(numbers.is_number, mark=",")),
        ("dates", partial(dates.read_date, order="dmy")),
        ("dates", partial(dates.read_date, order="mdy")),
        ("booleans", lambda cell: cell.lower() in BOOLEANS),
    ]
    kind, fits = max(tests, key=lambda test: sum(bool(test[1](cell)) for cell in sample))
    if 2 * sum(bool(fits(cell)) for cell in sample) < len(sample):
        return None
    odd = next((cell for cell in cells if not fits(cell)), None)
    if odd is None:
        return f"`{name}` is text, since its {kind} are not written like the feed's others, or as the options say."
    if odd.lstrip("'").isdecimal():  # A column of codes is meant to be text.
        return None
    return (
        f"`{name}` is text, since line {cells[odd]} has {shown(odd)} among {kind}. Mend or empty that cell, "
        f"or give --text {shown(name)}."
    )
