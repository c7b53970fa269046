"""Matches in the terminal."""

from app.cli import terminal
from app.cli.match_folder import FolderMatches
from app.services.search.matches import Found, match_fields
from app.services.shapes import image_fields

HEADINGS = ("id", "score", "name", "of the query", "of the image", "mirrored")


def print_matches(found: list[Found], *, as_json: bool) -> None:
    if as_json:
        terminal.print_json(match_fields(found, image_fields))
    elif found:
        terminal.print_table(HEADINGS, map(_row, found))
    else:
        print("No matches.")


def print_folder(report: FolderMatches, *, as_json: bool) -> None:
    if as_json:
        files = [{"name": name, **match_fields(found, image_fields)} for name, found in report.files]
        failures = [{"name": name, "reason": reason} for name, reason in report.failures]
        terminal.print_json({"files": files, "skipped": report.skipped, "failures": failures})
        return
    matched = [(name, found) for name, found in report.files if found]
    if matched:
        terminal.print_table(
            ("file", *HEADINGS), [(name, *_row(each)) for name, found in matched for each in found]
        )
    skipped = f" Files that are not pictures: {report.skipped}." if report.skipped else ""
    print(f"{len(matched)} of {len(report.files)} pictures have a match.{skipped}")
    for name, reason in report.failures:
        terminal.complain(f"{name}: {reason}")


def _row(found: Found) -> tuple[object, ...]:
    image, match = found
    shares = f"{match.query_share:.0%}", f"{match.share:.0%}"
    return image.id, f"{match.score:.3f}", image.name, *shares, "yes" if match.mirrored else ""
