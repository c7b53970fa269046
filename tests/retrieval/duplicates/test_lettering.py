import numpy as np
import pytest

from retrieval.duplicates.lettering import lettering_of
from tests.support.copies import form, real_photo


def test_print_is_found_with_its_place_and_height():
    lettering = lettering_of(np.asarray(form("138.50").convert("L")))
    assert 7 <= lettering.height <= 10
    assert lettering.mask[1270, 770]
    assert not lettering.mask[100, 700]


@pytest.mark.parametrize("name", ["grass", "gravel", "brick", "coins", "rocket", "hubble_deep_field"])
def test_textures_and_rows_of_things_are_not_print(name):
    assert lettering_of(np.asarray(real_photo(name).convert("L"))) is None
