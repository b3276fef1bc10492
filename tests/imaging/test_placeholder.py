import blurhash
import numpy as np
import pytest
from PIL import Image

from imgspider.imaging.placeholder import placeholder_hash
from tests.support.pictures import detailed


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("size", "waves"), [((480, 320), (4, 3)), ((200, 400), (3, 4))])
def test_the_hash_is_that_of_the_reference_library(seed, size, waves):
    sample = (picture := detailed(seed, size)).resize((12, 12), Image.Resampling.BOX)
    assert placeholder_hash(picture) == blurhash.encode(np.asarray(sample), *waves)
