"""The graph's parts, each beside plain NumPy."""

import numpy as np
import onnx
import onnxruntime
import pytest
from safetensors.numpy import save_file

from features.semantic.graph import Affine, Graph
from features.semantic.towers import Weights
from features.semantic.transformer import Encoder, spreading_basis


def evaluate(graph, output, x):
    return onnxruntime.InferenceSession(graph.serialized(output)).run(None, {"input": x})[0]


def test_the_basis_is_orthogonal_keeps_means_and_flattens_spikes():
    basis = spreading_basis(384)
    np.testing.assert_allclose(basis @ basis.T, np.eye(384), atol=1e-5)
    np.testing.assert_allclose(np.ones(384) @ basis, 1, atol=1e-5)
    assert np.abs(basis).max() < 0.25


def test_byte_products_are_close_to_exact():
    rng = np.random.default_rng(0)
    x, matrix, bias = (rng.standard_normal(shape, np.float32) for shape in [(1, 9, 64), (64, 32), 32])
    graph = Graph(np.float32, x.shape)
    y = evaluate(graph, graph.linear(graph.input, Affine(matrix, bias)), x)
    assert np.linalg.norm(y - (x @ matrix + bias)) < 0.02 * np.linalg.norm(y)


def test_no_pair_of_byte_products_can_overflow_16_bits():
    graph = Graph(np.float32, (1, 64))
    model = onnx.load_from_string(graph.serialized(graph.product(graph.input, np.ones((64, 8), np.float32))))
    weights = onnx.numpy_helper.to_array(model.graph.initializer[0])
    assert weights.dtype == np.int8
    assert 0 < 2 * 255 * int(weights.max()) < 2**15


@pytest.mark.parametrize("twice", [False, True])
def test_merging_averages_the_most_alike_by_their_patch_counts(twice):
    a, b, c, d = np.eye(4, dtype=np.float32)
    x = np.array([[a, b, c, 3 * a, d, 8 * a + 0.3 * b]])
    graph = Graph(np.float32, x.shape)
    encoder = Encoder(graph, width=4, count=6, gelu="none")
    merged = encoder.merge(graph.input, graph.input, 1)
    expected = [2 * a, b, c, d, 8 * a + 0.3 * b]
    if twice:
        reordered = graph("Gather", merged, [0, 4, 1, 2, 3], axis=1)
        merged = encoder.merge(reordered, reordered, 1)
        expected = [4 * a + 0.1 * b, b, c, d]
    np.testing.assert_allclose(evaluate(graph, merged, x)[0], expected, atol=1e-6)


def test_a_table_in_bytes_keeps_faint_rows_as_well_as_strong_ones(tmp_path):
    strengths = np.array([0, 1e-3, 1, 1e3, 1], np.float32)[:, None]
    table = np.random.default_rng(0).standard_normal((5, 64), np.float32) * strengths
    save_file({"table": table}, tmp_path / "weights")
    ids = np.array([4, 1, 0, 3, 1, 2])
    graph = Graph(np.int64, ids.shape)
    blocks = Weights(tmp_path / "weights").blocks("table", rows=2)
    rows = evaluate(graph, graph.look_up(blocks, graph.input), ids)
    assert (np.abs(rows - table[ids]) <= 0.02 * strengths[ids]).all()
