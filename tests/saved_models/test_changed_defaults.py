"""Models that 0.1.0 saved keep their labels, though their methods' defaults have changed."""

import hashlib
from pathlib import Path

import numpy as np
import pytest
import skimage.data

import fuzzymoo as fm

SAVED = Path(__file__).parent / "saved"
COLOUR = skimage.data.coffee()[::8, ::8]
NOISY = fm.imaging.add_noise(skimage.data.camera()[::8, ::8], "mixed", random_state=0)


@pytest.mark.parametrize(
    ("name", "image", "digest_in_0_1_0"),
    [("frfcm-colour", COLOUR, "4fd2d2899b459151"), ("mifca-published", NOISY, "f14bd1922be77c98")],
    ids=["frfcm", "mifca-published"],
)
def test_the_labels_are_those_of_the_release(name, image, digest_in_0_1_0):
    labels = fm.segment(image, model=fm.load_model(SAVED / f"{name}-v1.json")).labels
    assert hashlib.sha256(labels.astype(np.uint8).tobytes()).hexdigest()[:16] == digest_in_0_1_0
