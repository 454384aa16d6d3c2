"""Trade compactness against separation, and pick from the front. Writes front.png."""

from skimage import data

import fuzzymoo as fm

noisy = fm.imaging.add_noise(data.camera()[::2, ::2], "gaussian", variance=0.01)
result = fm.segment(noisy, method="mifca", max_clusters=6)
print(result.front)
result.plot_front("front.png")

# Any other member is at hand, with no new search.
for count in result.front.counts:
    print(f"{count} clusters:", result.pick(n_clusters=count).centers.ravel().round())
