"""Segment a noisy image with and without regard to its noise. Writes segments.png."""

import numpy as np
from skimage import data

import fuzzymoo as fm
from fuzzymoo.clustering import matched_accuracy

truth = data.horse()
clean = np.where(truth, 170, 90).astype(np.uint8)
noisy = fm.imaging.add_noise(clean, "mixed", variance=0.02, amount=0.1)

for method in "fcm", "skifcm":
    result = fm.segment(noisy, n_clusters=2, method=method)
    print(f"{method}: {matched_accuracy(truth, result.labels):.1%} of pixels right")

result = fm.segment(noisy)  # The default finds the noise and the count by itself.
print(f"default: {matched_accuracy(truth, result.labels):.1%}, in {result.n_clusters} clusters")
result.plot("segments.png")
