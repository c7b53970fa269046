"""The models on offer, and every choice that decides their values."""

from collections.abc import Mapping
from dataclasses import dataclass

from PIL.Image import Resampling

from features.descriptor import FeatureUnavailable

WEIGHTS = "model.safetensors"
TOKENIZER = "tokenizer.json"
TEXT_TOKENS = 64


class ModelUnavailable(FeatureUnavailable):
    """A model that cannot be loaded. The message names the cause and the remedy."""


@dataclass(frozen=True, kw_only=True)
class Model:
    repository: str
    revision: str
    files: Mapping[str, str]
    """The SHA-256 of each file that is needed from the repository."""
    family: str
    version: str
    """Changes with the fields below and with the graph. It names stored values and converted files."""
    size: int
    side: int
    """Pictures are squeezed to a square of this many pixels."""
    resampling: Resampling = Resampling.BICUBIC
    merges: Mapping[int, int]
    """How many tokens are merged away in which layer, from 0: at most half of those left.

    More and earlier is faster and coarser. For the same saving, the middle layers lose least.
    """
    padding: tuple[int, str] = (0, "<pad>")
    """The id and the name of the token that fills a sentence up to `TEXT_TOKENS`."""
    languages: str | None = None
    """Those whose words it reads, as a guide to which model to choose."""
    download_bytes: int = 0
    milliseconds_per_image: float = 0
    """On one core of a recent processor, as a guide to which model to choose."""

    @property
    def understands_text(self) -> bool:
        return TOKENIZER in self.files


SIGLIP = Model(
    repository="google/siglip-base-patch16-224",
    revision="7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    files={
        WEIGHTS: "2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8",
        TOKENIZER: "c6e405cb7c670d56636a9402c81023a55bc6c3c53d89cf02b92f5c5005bfe920",
    },
    family="siglip",
    version="siglip1",
    size=768,
    side=224,
    merges={6: 64, 7: 36},
    padding=(1, "</s>"),
    languages="mainly English",
    download_bytes=815_071_677,
    milliseconds_per_image=45,
)
SIGLIP2 = Model(
    repository="google/siglip2-base-patch16-224",
    revision="75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    files={
        WEIGHTS: "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b",
        TOKENIZER: "cb9140fae3ac5122c972d37adf83e1248471a38147ad76f8215c8872c6fd8322",
    },
    family="siglip",
    version="siglip2",
    size=768,
    side=224,
    resampling=Resampling.BILINEAR,
    merges={6: 64, 7: 36},
    languages="many languages",
    download_bytes=1_535_163_943,
    milliseconds_per_image=45,
)
DINOV2 = Model(
    repository="facebook/dinov2-small",
    revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
    files={WEIGHTS: "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"},
    family="dinov2",
    version="dino1",
    size=384,
    side=168,
    merges={},
    download_bytes=88_249_960,
    milliseconds_per_image=14,
)

MODELS = {model.repository: model for model in (SIGLIP, SIGLIP2, DINOV2)}
DEFAULT_MODEL = SIGLIP.repository
"""SigLIP 2 ranks pictures and English words about as well, and is twice as large."""
