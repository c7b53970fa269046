"""From a file to a feed in which each key has one row."""

import io
from collections import Counter
from pathlib import Path

import webencodings

from app.errors import Invalid, NotFound
from app.services.images.row_format import JSON_LINES_SUFFIXES
from app.services.ingest.feeds.json_lines import read_json_lines
from app.services.ingest.feeds.rows import Feed, Notation, Row
from app.services.ingest.feeds.table import read_table

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")
WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_feed(path: Path, notation: Notation) -> Feed:
    """A bad row becomes a refusal. A fault of the whole file raises a problem."""
    lines = io.StringIO(_text_of(path, notation.encoding), newline="").readlines()
    if not any(line.strip() for line in lines):
        raise Invalid(f"{path} is empty. Check the program that wrote it. Nothing was changed.")
    if path.suffix.lower() in (*JSON_LINES_SUFFIXES, ".json"):
        feed = read_json_lines(lines)
    else:
        feed = read_table(lines, notation)
    _settle_repeated_keys(feed)
    return feed


def _text_of(path: Path, encoding: str) -> str:
    try:
        data = b"" if path.is_dir() else path.read_bytes()  # A .numbers document may be a folder.
    except OSError as error:
        raise NotFound(f"{path} cannot be read ({error.strerror}). Check the path.") from None
    if path.suffix.lower() in WORKBOOK_SUFFIXES or data.startswith(WORKBOOK_SIGNATURES):
        raise Invalid(f"{path} is a workbook or an archive. Save the sheet as CSV in UTF-8, and sync that.")
    if path.is_dir():
        raise Invalid(f"{path} is a folder. Name a CSV, TSV or JSON Lines file, or use `lookalike add`.")
    try:
        text: str = webencodings.decode(data, encoding, errors="strict")[0]  # A byte-order mark prevails.
    except LookupError:
        raise Invalid(f"The encoding {encoding} is not known. Use a name such as windows-1252.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Invalid(
            f"Line {line} has the byte 0x{error.object[error.start]:02X}, so the file is not {error.encoding}. "
            'Save it as "CSV UTF-8", or name its encoding, as in --encoding windows-1252.'
        ) from None
    return text


def _settle_repeated_keys(feed: Feed) -> None:
    """Rows that say the same count as one. If they differ, neither is known to be right."""
    counts = Counter(row.key for row in feed.rows)
    counts.update(refusal.key for refusal in feed.refusals if refusal.key)
    if max(counts.values(), default=0) < 2:
        return
    repeats: dict[str, list[Row]] = {}
    for row in feed.rows:
        if counts[row.key] > 1:
            repeats.setdefault(row.key, []).append(row)
    feed.rows = [row for row in feed.rows if row.key not in repeats]
    for key, rows in repeats.items():
        first = rows[0]
        if len(rows) == counts[key] and all(row._replace(line=first.line) == first for row in rows):
            feed.rows.append(first)
            continue
        for row in rows:
            reason = f"Its key is on {counts[key]} rows, which differ. Give each picture a key of its own."
            feed.refuse(row.line, key, reason)
