"""The features that rankings use, and those whose values you supply."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, cast

from lookalike.connection import Connection, segment
from lookalike.replies import Feature, FeatureValues, ModelState, OfferedModel

VALUES_PER_REQUEST = 400_000
"""At up to 25 bytes each as text, these stay well within the limit on a JSON body."""
IMAGES_PER_REQUEST = 10_000


class FeatureRoutes(Connection):
    def features(self) -> list[Feature]:
        return list(self._call("GET", "/features")["features"])

    def image_features(self, id: int) -> dict[str, FeatureValues]:
        return dict(self._call("GET", f"/images/{id}/features")["features"])

    def put_feature(
        self, name: str, size: int, distance: Literal["cosine", "euclidean"] = "cosine", *, weight: float = 0
    ) -> Feature:
        """Declare a feature whose values you supply. `weight` is its share of the default ranking."""
        declaration = {"size": size, "distance": distance, "weight": weight}
        return cast(Feature, self._call("PUT", _path(name), body=declaration))

    def put_values(
        self, name: str, images: Iterable[int | str], values: Iterable[Sequence[float] | Any]
    ) -> None:
        """Give each image, named by its id or its key, its row of `values`.

        Many rows take several requests, of which each applies whole or not at all. Repeating it is safe.
        """
        rows = [
            {"key" if isinstance(image, str) else "id": image, "values": row}
            for image, row in zip(images, values, strict=True)
        ]
        size = max((len(cast(Sequence[float], row["values"])) for row in rows), default=1)
        step = min(IMAGES_PER_REQUEST, max(1, VALUES_PER_REQUEST // max(size, 1)))
        for start in range(0, len(rows), step):
            self._call("PUT", f"{_path(name)}/values", body=rows[start : start + step])

    def delete_feature(self, name: str) -> None:
        """Remove a supplied feature, and all its values."""
        self._call("DELETE", _path(name))

    def models(self) -> list[OfferedModel]:
        """The models on offer for search by meaning."""
        return list(self._call("GET", "/models")["models"])

    def put_model(self, model: str | None) -> ModelState:
        """Turn search by meaning on, or off with None. `status` shows the progress."""
        return cast(ModelState, self._call("PUT", "/model", body={"model": model}))


def _path(name: str) -> str:
    return f"/features/{segment(name)}"
