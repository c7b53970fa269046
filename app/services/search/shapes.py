"""A ranking as JSON, alike in the API and on the command line."""

from collections.abc import Callable, Mapping
from typing import Any

from app.services.search.pipeline import Ranking
from app.store.images import Image


def ranking_fields(ranking: Ranking, shape_image: Callable[[Image], Mapping[str, Any]]) -> dict[str, Any]:
    results = [
        {**shape_image(image), "distance": distance, "parts": parts}
        for image, distance, parts in ranking.results
    ]
    return {
        "results": results,
        "weights": ranking.weights,
        "session_id": ranking.session_id,
        "round": ranking.round,
        "remaining": ranking.remaining,
        "metric_version": ranking.metric_version,
    }
