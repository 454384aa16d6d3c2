"""The colours of labels, in pictures and in label files."""

import numpy as np

# Each is lighter than the last and of another hue, so the order survives grey print.
_ANCHORS = np.array(
    [
        (24, 28, 72),
        (128, 42, 112),
        (32, 122, 176),
        (232, 104, 62),
        (112, 196, 134),
        (250, 206, 82),
        (244, 242, 222),
    ]
)
_CHOSEN = {1: [2], 2: [0, 5], 3: [0, 2, 5], 4: [0, 2, 3, 5], 5: [0, 2, 3, 4, 5], 6: list(range(6))}


def label_colours(labels: np.ndarray, n_clusters: int) -> np.ndarray:
    """Labels as 8-bit colours, with white for -1."""
    return np.vstack([palette(n_clusters), (255, 255, 255)]).astype(np.uint8)[labels]


def palette(n_clusters: int) -> np.ndarray:
    """(n_clusters, 3) 8-bit colours that run from dark to bright, as the labels do."""
    stops = np.arange(len(_ANCHORS))
    places = _CHOSEN.get(n_clusters) or np.linspace(0, stops[-1], n_clusters)
    channels = [np.interp(places, stops, channel) for channel in _ANCHORS.T]
    return np.column_stack(channels).round().astype(np.uint8)
