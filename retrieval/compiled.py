"""How a loop over rows is compiled."""

from features import compiled as compiler
from features.compiled import Kernel


def compiled(kernel: Kernel) -> Kernel:
    """Sums may be reordered so that they vectorise, but NaN, which marks a missing feature, stays NaN."""
    return compiler.compiled(kernel, fastmath=("reassoc", "contract"))
