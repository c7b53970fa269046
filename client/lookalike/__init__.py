"""A client for Lookalike, the image retrieval service.

with lookalike.Client("http://localhost:8000") as client:
    client.add_folder("photos")
    ranking = client.query(id=1)
"""

from lookalike.classifiers import ClassifierRoutes
from lookalike.errors import Problem
from lookalike.features import FeatureRoutes
from lookalike.results import Ranking, Results, Suggestions
from lookalike.service import ServiceRoutes
from lookalike.tags import TagRoutes
from lookalike.uploading import FolderSummary, UploadRoutes

__all__ = ["Client", "FolderSummary", "Problem", "Ranking", "Results", "Suggestions"]


class Client(UploadRoutes, TagRoutes, ClassifierRoutes, FeatureRoutes, ServiceRoutes):
    """One method for each route of the API. Any number of threads may share a client."""
