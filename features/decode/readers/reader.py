"""What every format's reader provides."""

from abc import ABC, abstractmethod

from PIL import Image

from features.decode.geometry import UPRIGHT, Orientation, Size
from features.decode.tones import Colours


class Reader(ABC):
    """One file. Making a reader reads only the header, and any method may raise anything on a bad file."""

    size: Size
    """The true size as stored. `load` corrects it if it picks a page of another size."""
    orientation: Orientation = UPRIGHT
    colours: Colours = None
    """How to take the samples that `load` returns."""
    white: int | None = None
    """The level of white in deep samples, if the file settles it."""

    def has_frames(self) -> bool:
        """Whether the file is an animation, or has several pages."""
        return False

    def pixels_held(self) -> int:
        """The largest area that decoding at full size allocates."""
        return self.size[0] * self.size[1]

    @abstractmethod
    def memory_needed(self, reduction: float) -> int:
        """The most bytes of pixels that `load` holds at once."""

    @abstractmethod
    def load(self, reduction: float) -> Image.Image:
        """The stored picture. It may be up to `reduction` times smaller, where that is quicker."""
