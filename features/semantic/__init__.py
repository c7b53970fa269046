"""The optional feature that compares what pictures show, by a pretrained vision transformer."""

from features.semantic.embedder import Embedder
from features.semantic.models import DEFAULT_MODEL, MODELS, Model, ModelUnavailable

__all__ = ["DEFAULT_MODEL", "MODELS", "Embedder", "Model", "ModelUnavailable"]
