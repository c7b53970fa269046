"""Pictures that tests draw for themselves."""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

COLORS = {"red": (210, 40, 40), "green": (40, 170, 60), "blue": (40, 70, 210)}


def encode(picture, format="PNG", **options):
    file = io.BytesIO()
    picture.save(file, format, **options)
    return file.getvalue()


def scene(seed, color=None, shape=None, size=(192, 128)):
    """A picture unlike that of any other seed: discs or bars, in shades of one colour or of any."""
    rng = np.random.default_rng(seed)
    base = np.array(COLORS[color]) if color else rng.integers(256, size=3)

    def shade():
        return tuple(np.clip(base * rng.uniform(0.4, 1.3) + rng.normal(0, 12, 3), 0, 255).astype(int))

    picture = Image.new("RGB", size, shade())
    pen = ImageDraw.Draw(picture)
    shape = shape or rng.choice(["discs", "bars"])
    for _ in range(14):
        x, y, reach = rng.random() * size[0], rng.random() * size[1], rng.uniform(0.05, 0.2) * size[1]
        if shape == "discs":
            pen.ellipse((x - reach, y - reach, x + reach, y + reach), shade())
        else:
            pen.rectangle((x - reach / 3, y - 2 * reach, x + reach / 3, y + 2 * reach), shade())
    return picture.filter(ImageFilter.SMOOTH)


def photo(seed, color=None, shape=None):
    return encode(scene(seed, color, shape), "JPEG", quality=90)


def write_photos(folder, seeds, color=None, shape=None):
    folder.mkdir(parents=True, exist_ok=True)
    for seed in seeds:
        (folder / f"{seed}.jpg").write_bytes(photo(seed, color, shape))
    return folder
