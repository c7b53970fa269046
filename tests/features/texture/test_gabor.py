import numpy as np
import pytest
from skimage import data

from features.frame import Frame
from features.texture.gabor import GABOR, gabor

NOISE = np.random.default_rng(0).integers(0, 256, (512, 512))


def of_grey(grey):
    return gabor(Frame(np.dstack([grey] * 3).astype(np.uint8)))


def filtered_energies(grey):
    spectrum = np.fft.fft2(grey - grey.mean())
    u, v = np.meshgrid(*[np.fft.fftfreq(512, 1 / 512)] * 2)
    for scale in (1, 2, 4, 8):
        for angle in np.arange(4) * np.pi / 4:
            turned = scale * (u + 1j * v) * np.exp(-1j * angle)
            lobes = [
                np.exp(-(((turned.real - peak) / 51.248) ** 2 + (turned.imag / 60.041) ** 2) / 2)
                for peak in (128 * 2**0.5, -128 * 2**0.5)
            ]
            yield np.square(np.fft.ifft2(spectrum * scale * np.mean(lobes, axis=0)).real).sum()


@pytest.mark.parametrize("grey", [data.camera(), NOISE], ids=["photo", "noise"])
def test_shares_agree_with_sixteen_filterings(grey):
    energies = np.array(list(filtered_energies(grey)))
    np.testing.assert_allclose(of_grey(grey), energies / energies.sum(), rtol=1e-3)


def test_white_noise_and_a_flat_picture_share_evenly():
    np.testing.assert_allclose(of_grey(NOISE), 1 / 16, rtol=0.1)
    np.testing.assert_allclose(of_grey(np.full((37, 91), 201)), 1 / 16, rtol=1e-3)


@pytest.mark.parametrize(
    ("u", "v", "channel"),
    [
        (181, 0, "finest vertical"),
        (64, 64, "fine rising"),
        (0, 45, "medium horizontal"),
        (16, -16, "coarse falling"),
    ],
)
def test_stripes_fall_in_the_channel_of_their_name(u, v, channel):
    y, x = np.mgrid[:512, :512]
    shares = of_grey(128 + 100 * np.cos(2 * np.pi * (u * x + v * y) / 512))
    assert shares[GABOR.components.index(channel)] > 0.8


def test_brightness_and_contrast_change_nothing():
    dim = data.camera() // 3
    np.testing.assert_allclose(of_grey(2 * dim + 40), of_grey(dim), rtol=1e-3)
