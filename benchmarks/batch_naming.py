"""How the time to name a batch's results grows with the number of namesakes.

python benchmarks/batch_naming.py
"""

import json
import tempfile
import time
from pathlib import Path

from fuzzymoo.common.ownership import source_from
from fuzzymoo.imaging.batch.naming import Namer
from fuzzymoo.imaging.batch.sources import Source


def seconds_to_name(count: int, root: Path) -> tuple[float, float]:
    """Into an empty folder, and then again over those results."""
    sources = [Source(root / f"{k}/images/scan.png") for k in range(count)]
    output = root / "results"
    output.mkdir()
    seconds = []
    for _ in range(2):
        start = time.process_time()
        namer = Namer(sources, output, None)
        stems = [namer.take(source, [".labels.png", ".json"])[0] for source in sources]
        seconds.append(time.process_time() - start)
        for source, stem in zip(sources, stems, strict=True):
            name = f"{stem}.json"
            record = {
                "source": source_from(output, source.path),
                "n_clusters": 2,
                "outputs": [name],
            }
            (output / name).write_text(json.dumps(record))
    assert len(list(output.iterdir())) == count
    return seconds[0], seconds[1]


if __name__ == "__main__":
    for count in 300, 3000:
        with tempfile.TemporaryDirectory() as folder:
            first, again = seconds_to_name(count, Path(folder))
        print(f"{count:>5} namesakes: {first:.3f} s, and {again:.3f} s over earlier results")
