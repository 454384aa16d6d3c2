"""Let the data choose the number of clusters, and see how far the indices agree."""

from sklearn.datasets import make_blobs

import fuzzymoo as fm

X, _ = make_blobs(500, centers=[(0, 0), (8, 0), (0, 8), (8, 8), (11, 11)], random_state=0)

default = fm.FuzzyCMeans(random_state=0).fit(X)
print(f"by default: {default.n_clusters_} clusters")

for index in "partition-coefficient", "xie-beni", "pbm", "fuzzy-silhouette":
    model = fm.FuzzyCMeans(index=index, max_clusters=8, random_state=0).fit(X)
    print(f"by {index}: {model.n_clusters_}")
