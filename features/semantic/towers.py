"""Published weights to ONNX graphs: how each tower enters and leaves the shared encoder."""

from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np
from safetensors import safe_open

from features.descriptor import Floats
from features.semantic.graph import Affine, Graph, Tensor
from features.semantic.models import TEXT_TOKENS, TOKENIZER, WEIGHTS, Model
from features.semantic.transformer import HEAD_SIZE, Encoder, Layer

DEPTH = 12


class Weights:
    """The tensors of a safetensors file whose names start with `prefix`."""

    def __init__(self, path: Path, prefix: str = "") -> None:
        self.path, self.prefix = path, prefix

    def __getitem__(self, name: str) -> Floats:
        with safe_open(self.path, "numpy") as file:
            return np.asarray(file.get_tensor(self.prefix + name), np.float32)

    def blocks(self, name: str, rows: int = 8192) -> Iterator[Floats]:
        """A matrix that is too large to hold whole, some rows at a time."""
        with safe_open(self.path, "numpy") as file:
            matrix = file.get_slice(self.prefix + name)
            count = matrix.get_shape()[0]
            for start in range(0, count, rows):
                yield matrix[start : min(start + rows, count)]

    def under(self, name: str) -> "Weights":
        return Weights(self.path, f"{self.prefix}{name}.")

    def norm(self, name: str) -> tuple[Floats, Floats]:
        return self[f"{name}.weight"], self[f"{name}.bias"]

    def affine(self, name: str) -> Affine:
        return Affine(self[f"{name}.weight"].T, self[f"{name}.bias"])


def siglip_layer(weights: Weights) -> Layer:
    norm = weights.norm("layer_norm1")
    return Layer(
        query=weights.affine("self_attn.q_proj").after_scaling(*norm),
        key=weights.affine("self_attn.k_proj").after_scaling(*norm),
        value=weights.affine("self_attn.v_proj").after_scaling(*norm),
        attended=weights.affine("self_attn.out_proj"),
        expand=weights.affine("mlp.fc1").after_scaling(*weights.norm("layer_norm2")),
        contract=weights.affine("mlp.fc2"),
    )


def dinov2_layer(weights: Weights) -> Layer:
    norm = weights.norm("norm1")
    return Layer(
        query=weights.affine("attention.attention.query").after_scaling(*norm),
        key=weights.affine("attention.attention.key").after_scaling(*norm),
        value=weights.affine("attention.attention.value").after_scaling(*norm),
        attended=weights.affine("attention.output.dense").scaled(weights["layer_scale1.lambda1"]),
        expand=weights.affine("mlp.fc1").after_scaling(*weights.norm("norm2")),
        contract=weights.affine("mlp.fc2").scaled(weights["layer_scale2.lambda1"]),
    )


def patch_tokens(
    encoder: Encoder, weights: Weights, side: int, mean: list[float], spread: list[float]
) -> Tensor:
    """Bytes (side, side, 3) to one token per patch. `mean` and `spread` standardise R, G and B in [0, 1]."""
    g, kernel = encoder.graph, weights["weight"]
    patch = kernel.shape[-1]
    across = side // patch
    rows = g("Transpose", g("Reshape", g.input, [across, patch, across, patch * 3]), perm=[0, 2, 1, 3])
    gain = np.tile(1 / (255 * np.array(spread)), patch**2).astype(np.float32)
    shift = np.tile(-np.divide(mean, spread), patch**2).astype(np.float32)
    embed = Affine(kernel.transpose(2, 3, 1, 0).reshape(-1, encoder.width), weights["bias"])
    embed = embed.after_scaling(gain, shift).writing(encoder.basis)
    return g.exact(g.floats(g("Reshape", rows, [1, across**2, -1])), embed)


def siglip_image(model: Model, files: dict[str, Path]) -> bytes:
    weights = Weights(files[WEIGHTS]).under("vision_model")
    positions = weights["embeddings.position_embedding.weight"]
    g = Graph(np.uint8, (model.side, model.side, 3))
    encoder = Encoder(g, model.size, len(positions), gelu="tanh")
    x = patch_tokens(encoder, weights.under("embeddings.patch_embedding"), model.side, [0.5] * 3, [0.5] * 3)
    layers = [siglip_layer(weights.under(f"encoder.layers.{n}")) for n in range(DEPTH)]
    x = encoder.encode(g("Add", x, positions @ encoder.basis), layers, model.merges)
    return g.serialized(siglip_pool(encoder, x, weights.under("head"), weights.norm("post_layernorm")))


def siglip_pool(encoder: Encoder, x: Tensor, head: Weights, norm: tuple[Floats, Floats]) -> Tensor:
    """Attention of a learned probe over the tokens, then a feed-forward step.

    The probe is constant, so its scores are one thin product. Values are projected after averaging.
    """
    g, width, heads = encoder.graph, encoder.width, encoder.width // HEAD_SIZE
    matrices, biases = (
        np.split(head["attention.in_proj_weight"], 3),
        np.split(head["attention.in_proj_bias"], 3),
    )
    query, key, value = (Affine(matrix.T, bias) for matrix, bias in zip(matrices, biases, strict=True))
    key, value = (each.after_scaling(*norm).reading(encoder.basis) for each in (key, value))
    probe = (head["probe"].ravel() @ query.matrix + query.bias) / HEAD_SIZE**0.5
    scoring = (key.matrix * probe).reshape(width, heads, HEAD_SIZE).sum(axis=-1)
    scores = g("Add", g("MatMul", x, scoring), g("Log", encoder.sizes))
    shares = g("Softmax", g("Transpose", scores, perm=[0, 2, 1]))
    averages = g("Reshape", g("MatMul", shares, x), [heads, 1, width])
    values = g("MatMul", averages, value.matrix.reshape(width, heads, HEAD_SIZE).transpose(1, 0, 2))
    values = g("Add", g("Reshape", values, [1, 1, width]), value.bias)
    pooled = g.exact(values, head.affine("attention.out_proj").writing(encoder.basis))
    expand = head.affine("mlp.fc1").after_scaling(*head.norm("layernorm"))
    return g("MatMul", encoder.feed_forward(pooled, expand, head.affine("mlp.fc2")), encoder.basis.T)


def siglip_text(model: Model, files: dict[str, Path]) -> bytes:
    weights = Weights(files[WEIGHTS]).under("text_model")
    g = Graph(np.int64, (TEXT_TOKENS,))
    encoder = Encoder(g, model.size, TEXT_TOKENS, gelu="tanh")
    x = g.look_up(weights.blocks("embeddings.token_embedding.weight"), g.input)
    x = g("MatMul", g("Add", x, weights["embeddings.position_embedding.weight"][None]), encoder.basis)
    layers = [siglip_layer(weights.under(f"encoder.layers.{n}")) for n in range(DEPTH)]
    x = encoder.encode(x, layers, {}, only=-1)
    head = weights.affine("head").after_scaling(*weights.norm("final_layer_norm")).reading(encoder.basis)
    return g.serialized(g.exact(x, head), {TOKENIZER: files[TOKENIZER].read_text("utf-8")})


def dinov2_image(model: Model, files: dict[str, Path]) -> bytes:
    weights = Weights(files[WEIGHTS])
    embeddings = weights.under("embeddings")
    across = model.side // 14
    learned = embeddings["position_embeddings"][0]
    grids = learned[1:].T.reshape(model.size, 37, 37)
    resized = np.array([cv2.resize(grid, (across, across), interpolation=cv2.INTER_CUBIC) for grid in grids])
    g = Graph(np.uint8, (model.side, model.side, 3))
    encoder = Encoder(g, model.size, 1 + across**2, gelu="none")
    projection = embeddings.under("patch_embeddings.projection")
    x = patch_tokens(encoder, projection, model.side, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
    x = g("Add", x, resized.reshape(model.size, -1).T @ encoder.basis)
    x = g("Concat", (embeddings["cls_token"] + learned[0]) @ encoder.basis, x, axis=1)
    layers = [dinov2_layer(weights.under(f"encoder.layer.{n}")) for n in range(DEPTH)]
    x = encoder.encode(x, layers, model.merges, only=0)
    gain, shift = weights.norm("layernorm")
    return g.serialized(g.exact(x, Affine(encoder.basis.T * gain, shift)))


TOWERS: dict[tuple[str, str], Callable[[Model, dict[str, Path]], bytes]] = {
    ("siglip", "image"): siglip_image,
    ("siglip", "text"): siglip_text,
    ("dinov2", "image"): dinov2_image,
}
