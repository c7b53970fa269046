"""Pictures and words to embeddings, on ONNX Runtime."""

import os
import threading
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from features.descriptor import Descriptor, Floats, Pixels
from features.frame import Frame
from features.semantic.cache import cached
from features.semantic.centring import centring
from features.semantic.download import published_files
from features.semantic.models import MODELS, TEXT_TOKENS, TOKENIZER, Model, ModelUnavailable

PROMPT = "a picture of {}"

# ONNX Runtime reports usage to Microsoft unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


class Embedder:
    """One model, loaded on first use. Any number of threads may call it; each call uses one core.

    Converted models are kept in `cache`/models. The published files come from `folder`, or else the hub.
    """

    def __init__(self, model: str, cache: Path, folder: Path | None = None) -> None:
        if model not in MODELS:
            raise ModelUnavailable(f"There is no model {model!r}. Choose from {', '.join(MODELS)}.")
        self.model = MODELS[model]
        self.cache = cache
        self.folder = folder
        self.understands_text = self.model.understands_text
        self.descriptor = Descriptor(
            name="semantic",
            version=self.model.version,
            label="Meaning",
            size=self.model.size,
            components=tuple(f"dimension {n}" for n in range(self.model.size)),
            extract=self.embed_frame,
            transform=self.transform,
        )
        self._image_lock, self._text_lock = threading.Lock(), threading.Lock()
        self._image: Any = None
        self._text: tuple[Any, Any] | None = None

    def load(self) -> None:
        """Make the image tower ready: download, convert and warm it up, as far as is still needed."""
        with self._image_lock:
            if self._image is None:
                session = self._open("image")
                run(session, np.zeros((self.model.side, self.model.side, 3), np.uint8))
                self._image = session

    def embed_frame(self, frame: Frame) -> Floats:
        """The picture's unit vector, shape (size,)."""
        self.load()
        return run(self._image, squeezed(frame.picture, self.model))

    def embed_text(self, words: str) -> Floats:
        """Values (size,) whose ranking vector is nearest to those of the pictures that fit the words."""
        return centring(self.model.version).among_pictures(self.embed_sentence(PROMPT.format(words)))

    def embed_sentence(self, sentence: str) -> Floats:
        """The text tower's own unit vector, shape (size,). It reads the first 63 tokens."""
        session, tokenizer = self._text_tower()
        encodable = sentence.encode(errors="ignore").decode()  # JSON and argv can carry lone surrogates
        # The towers learned from lower case alone, and SigLIP 2's tokenizer does not see to that.
        return run(session, np.array(tokenizer.encode(encodable.lower()).ids, np.int64))

    def transform(self, values: Floats) -> Floats:
        return centring(self.model.version).vectors(values)

    def _text_tower(self) -> tuple[Any, Any]:
        if not self.understands_text:
            able = " or ".join(name for name, model in MODELS.items() if model.understands_text)
            raise ModelUnavailable(f"{self.model.repository} cannot search by words. Use the model {able}.")
        with self._text_lock:
            if self._text is None:
                session = self._open("text")
                definition = session.get_modelmeta().custom_metadata_map[TOKENIZER]
                self._text = session, padding_tokenizer(definition, *self.model.padding)
            return self._text

    def _open(self, tower: str) -> Any:
        import onnxruntime

        def convert() -> bytes:
            from features.semantic.towers import TOWERS

            return TOWERS[self.model.family, tower](self.model, published_files(self.model, self.folder))

        path = cached(self.cache / "models", f"{self.model.version}-{tower}", convert)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the caller's own thread: no pool, and so no spinning
        # The graph is already fused, and the runtime's SkipLayerNormalization is slower than its parts.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def padding_tokenizer(definition: str, pad_id: int, pad_token: str) -> Any:
    from tokenizers import Padding, Tokenizer, Truncation

    tokenizer = Tokenizer.from_str(definition)
    tokenizer.truncation = Truncation(TEXT_TOKENS)
    tokenizer.padding = Padding(pad_id=pad_id, pad_token=pad_token, length=TEXT_TOKENS)
    return tokenizer.compile()


def squeezed(picture: Pixels, model: Model) -> Pixels:
    return np.asarray(Image.fromarray(picture).resize((model.side, model.side), model.resampling))


def run(session: Any, tensor: Any) -> Floats:
    vector: Floats = session.run(None, {"input": tensor})[0].ravel()
    return vector / np.linalg.norm(vector)
