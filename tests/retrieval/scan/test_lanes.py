import numba
import numpy as np

from retrieval.scan.lanes import BLOCK, add_squares, add_squares_plainly


@numba.njit
def with_vector_instructions(sums, codes, places, gains, offsets, reach):
    return add_squares(sums.ctypes.data, codes.ctypes.data, places, gains, offsets, reach)


def test_the_vector_instructions_agree_with_the_plain_loop():
    rng, verdicts = np.random.default_rng(0), set()
    for _ in range(50):
        codes = rng.integers(256, size=10 * BLOCK, dtype=np.uint8)
        places = tuple(rng.integers(9 * BLOCK, size=4).tolist())
        gains = tuple(rng.random(4, np.float32) * (rng.random(4) < 0.8))
        offsets = tuple(rng.random(4, np.float32) * 100)
        reach = np.float32(rng.choice([0, 1000, np.inf]))
        fast = rng.random(BLOCK, np.float32)
        plain = fast.copy()

        verdict = with_vector_instructions(fast, codes, places, gains, offsets, reach)

        assert verdict == add_squares_plainly(plain, codes, places, gains, offsets, reach)
        np.testing.assert_allclose(fast, plain, rtol=1e-4)
        verdicts.add(verdict)
    assert verdicts == {True, False}
