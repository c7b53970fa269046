"""The transformer encoder that all towers share."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from features.descriptor import Floats
from features.semantic.graph import Affine, Graph, Tensor

HEAD_SIZE = 64
EPSILON = 1e-6


@dataclass(frozen=True, kw_only=True)
class Layer:
    """A pre-norm layer. The gains and shifts of its norms are folded into the maps that follow them."""

    query: Affine
    key: Affine
    value: Affine
    attended: Affine
    expand: Affine
    contract: Affine


def spreading_basis(width: int) -> Floats:
    """An orthogonal matrix that mixes all channels, yet keeps each row's mean and so commutes with `norm`.

    A few channels of a trained transformer are far larger than the rest, and would use up the range of a
    byte. In this basis none stands out (Ashkboos et al. 2024, QuaRot). It is folded into the weights.
    """
    phases = np.exp(2j * np.pi * np.random.default_rng(0).random(width // 2 + 1))
    phases[[0, -1]] = 1
    return np.fft.irfft(np.fft.rfft(np.eye(width)) * phases).astype(np.float32)


class Encoder:
    """Adds layers to a graph. Tokens have shape (1, count, width), and are held in `basis`."""

    def __init__(self, graph: Graph, width: int, count: int, gelu: str) -> None:
        self.graph, self.width, self.count, self.gelu = graph, width, count, gelu
        self.basis = spreading_basis(width)
        self.sizes: Tensor | Floats = np.ones((1, count, 1), np.float32)
        """How many patches each token stands for."""
        self.attention_bias = ""

    def norm(self, x: Tensor) -> Tensor:
        return self.graph("LayerNormalization", x, np.ones(self.width, np.float32), epsilon=EPSILON)

    def encode(
        self, x: Tensor, layers: list[Layer], merges: Mapping[int, int], only: int | None = None
    ) -> Tensor:
        """The normalised tokens after all layers, or `only` the one at that place."""
        for n, layer in enumerate(layers):
            x, keys = self.attend(x, layer, only if layer is layers[-1] else None)
            if n in merges:
                x = self.merge(x, keys, merges[n])
            x = self.feed_forward(x, layer.expand, layer.contract)
        return self.norm(x)

    def attend(self, x: Tensor, layer: Layer, only: int | None) -> tuple[Tensor, Tensor]:
        g = self.graph
        asking = normed = self.norm(x)
        bias = self.attention_bias
        if only is not None:
            x, asking = g("Gather", x, [only], axis=1), g("Gather", normed, [only], axis=1)
            bias = bias and g("Gather", bias, [only], axis=2)
        queries = g.linear(asking, layer.query.reading(self.basis))
        keys = g.linear(normed, layer.key.reading(self.basis))
        values = g.linear(normed, layer.value.reading(self.basis))
        mixed = g(
            "MultiHeadAttention", queries, keys, values, "", "", bias, num_heads=self.width // HEAD_SIZE
        )
        return g("Add", x, g.linear(mixed, layer.attended.writing(self.basis))), keys

    def feed_forward(self, x: Tensor, expand: Affine, contract: Affine) -> Tensor:
        g = self.graph
        hidden = g("Gelu", g.linear(self.norm(x), expand.reading(self.basis)), approximate=self.gelu)
        contract = contract.writing(self.basis)
        # A few tokens fire a hundred times harder than the rest, so each gets a scale of its own.
        peaks = g("Max", g("ReduceMax", hidden, [-1]), np.array(1, np.float32))
        change = g("Mul", g.product(g("Div", hidden, peaks), contract.matrix), peaks)
        return g("Add", x, g("Add", change, contract.bias))

    def merge(self, x: Tensor, keys: Tensor, fewer: int) -> Tensor:
        """Average the `fewer` odd tokens that are most like an even one into it (Bolya et al. 2023, ToMe)."""
        g = self.graph
        even, odd = np.arange(0, self.count, 2), np.arange(1, self.count, 2)
        keys = g("LpNormalization", g("Squeeze", keys, [0]))
        likeness = g("Gemm", g("Gather", keys, odd), g("Gather", keys, even), transB=1)
        partners = g("Gather", even, g("ArgMax", likeness, axis=1, keepdims=0))
        _, order = g.several(2, "TopK", g("ReduceMax", likeness, [1], keepdims=0), [len(odd)])
        leaving, staying = g.several(2, "Split", order, [fewer, len(odd) - fewer])
        moves = g("Gather", odd, leaving), g("Gather", partners, leaving)
        homes = g("ScatterElements", np.arange(self.count), *moves)
        self.count -= fewer
        kept = g("Concat", even, g("Gather", odd, staying), axis=0)
        kept, _ = g.several(2, "TopK", kept, [self.count], largest=0)  # back in reading order
        members = g.floats(g("Equal", g("Unsqueeze", kept, [1]), homes))
        sums = g("MatMul", members, g("Mul", x, self.sizes))
        self.sizes = g("MatMul", members, self.sizes)
        # A merged token draws as much attention as its patches would have drawn together.
        logs = g("Reshape", g("Log", self.sizes), [1, 1, 1, self.count])
        self.attention_bias = g("Expand", logs, [1, 1, self.count, self.count])
        return g("Div", sums, self.sizes)
