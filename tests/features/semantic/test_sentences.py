"""What reaches each model's text tower. A tiny tower stands in, so that no large model is downloaded."""

import json

import numpy as np
import pytest

from features.semantic import Embedder
from features.semantic.cache import cached
from features.semantic.graph import Graph
from features.semantic.models import SIGLIP, SIGLIP2, TEXT_TOKENS, TOKENIZER


def telling_tower():
    """Its output marks the token at each place. Like SigLIP 2's, its tokenizer tells capitals apart."""
    words = {"<pad>": 0, "</s>": 1, "<unk>": 2, "grüne": 3, "äpfel": 4}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "WhitespaceSplit"},
        "model": {"type": "WordLevel", "vocab": words, "unk_token": "<unk>"},
    }
    graph = Graph(np.int64, (TEXT_TOKENS,))
    marks = graph("Gather", np.eye(len(words), dtype=np.float32), graph.input)
    return graph.serialized(marks, {TOKENIZER: json.dumps(tokenizer)})


@pytest.mark.parametrize(("model", "filler"), [(SIGLIP, 1), (SIGLIP2, 0)], ids=["siglip", "siglip2"])
def test_a_sentence_is_put_in_lower_case_and_padded_as_the_model_learned(model, filler, tmp_path):
    cached(tmp_path / "models", f"{model.version}-text", telling_tower)
    marks = Embedder(model.repository, tmp_path, tmp_path).embed_sentence("GRÜNE Äpfel")
    assert marks.reshape(TEXT_TOKENS, -1).argmax(axis=1).tolist() == [3, 4, *[filler] * 62]
