"""`lookalike duplicates`."""

from app.cli.common import Data, Database, Json


def duplicates(as_json: Json = False, data: Data = None, database: Database = None) -> None:
    """Print groups of near-identical images."""
    from app.cli import terminal
    from app.cli.opening import opened
    from app.services.images.duplicates import duplicate_images

    with opened(data, database) as (collection, _), collection.view() as view:
        groups = duplicate_images(view)
    if as_json:
        listed = [{"size": len(g), "ids": [i.id for i in g], "names": [i.name for i in g]} for g in groups]
        terminal.print_json({"groups": listed})
        return
    for group in groups:
        for image in group:
            print(f"{image.id:>8}  {f'{image.width}×{image.height}':>11}  {terminal.printable(image.name)}")
        print()
    print(f"Groups of near-duplicates: {len(groups)}.")


COMMANDS = (duplicates,)
