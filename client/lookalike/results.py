"""Lists of results, which show as thumbnails in a notebook and convert to rows for a data frame."""

from base64 import b64encode
from collections.abc import Callable, Iterable, Mapping
from html import escape
from typing import Any, TypeVar

from lookalike.errors import Problem
from lookalike.replies import Image, JudgedImage, Result

Item = TypeVar("Item", bound=Image)
THUMBNAILS_SHOWN = 50
NESTED = ("metadata", "file", "parts")


class Results(list[Item]):
    def __init__(self, items: Iterable[Item], thumbnail: Callable[[int], bytes]) -> None:
        super().__init__(items)
        self._thumbnail = thumbnail

    @property
    def ids(self) -> list[int]:
        return [item["id"] for item in self]

    def rows(self) -> list[dict[str, Any]]:
        """One flat row for each result, with columns such as `metadata.price`, for `pandas.DataFrame`."""
        return [_flat(item) for item in self]

    def _repr_html_(self) -> str:
        """Thumbnails are embedded, so that a saved notebook keeps them and needs no key."""
        figures = "".join(map(self._figure, self[:THUMBNAILS_SHOWN]))
        rest = f"<p>and {len(self) - THUMBNAILS_SHOWN} more</p>" if len(self) > THUMBNAILS_SHOWN else ""
        return f'<div style="display:flex;flex-wrap:wrap;gap:8px">{figures or "No results."}</div>{rest}'

    def _figure(self, item: Item) -> str:
        fields: Mapping[str, Any] = item
        measures = [
            f"{name} {fields[name]:.3f}" for name in ("distance", "score", "probability") if name in fields
        ]
        # A notebook would typeset the text between two dollar signs as a formula.
        name = escape(item["name"]).replace("$", "<span>$</span>")
        caption = "<br>".join([f"{item['id']} · {name}", *measures])
        try:
            jpeg = b64encode(self._thumbnail(item["id"])).decode()
            picture = (
                f'<img src="data:image/jpeg;base64,{jpeg}" alt="" style="max-width:160px;max-height:160px">'
            )
        except Problem as problem:
            picture = escape(problem.detail)
        return (
            f'<figure style="width:160px;margin:0;overflow-wrap:anywhere">{picture}'
            f'<figcaption style="font-size:small">{caption}</figcaption></figure>'
        )


class Ranking(Results[Result]):
    """The nearest images, with the feature weights that ranked them."""

    def __init__(self, reply: Mapping[str, Any], thumbnail: Callable[[int], bytes]) -> None:
        super().__init__(reply["results"], thumbnail)
        self.weights: dict[str, float] = reply["weights"]
        self.metric_version: str = reply["metric_version"]
        self.session_id: str | None = reply["session_id"]
        self.round: int | None = reply["round"]
        self.remaining: float | None = reply["remaining"]


class Suggestions(Results[JudgedImage]):
    def __init__(
        self, items: Iterable[JudgedImage], thumbnail: Callable[[int], bytes], remaining: float | None
    ) -> None:
        super().__init__(items, thumbnail)
        self.remaining = remaining
        """About how many images that belong under the tag are still unfound, or None if it is too early to say."""


def _flat(item: Mapping[str, Any]) -> dict[str, Any]:
    row = {name: value for name, value in item.items() if name not in NESTED and not name.endswith("_url")}
    for name in NESTED:
        row |= {f"{name}.{field}": value for field, value in item.get(name, {}).items()}
    return row
