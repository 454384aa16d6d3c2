"""What `segment` and `predict` print about an image, from its record."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from fuzzymoo.cli import console
from fuzzymoo.cli.summaries.shared import Record, center_lines, count_lines
from fuzzymoo.common.wording import counted, list_some

_INDEX_SYMBOLS = {"partition-coefficient": "V_PC", "partition-entropy": "V_PE", "xie-beni": "V_XB"}


def headline(record: Record) -> str:
    """The image's name and its number of clusters."""
    name = list_some(record["bands"], 4) if "bands" in record else record["input"]
    frames = f" in {counted(record['time']['frames'], 'frame')}" if "time" in record else ""
    return console.one_line(f"{name}: {counted(record['n_clusters'], 'cluster')}{frames}")


def brief_summary(record: Record) -> str:
    """One line, for an image of a batch. Of the findings it has only a verdict on defects."""
    verdict = _findings(record) if "has_defect" in record.get("findings", {}) else ()
    scores = _score_lines(record.get("scores"))
    return "; ".join([headline(record), *verdict, *_empty_clusters(record), *scores])


def full_summary(record: Record) -> Iterator[str]:
    """The lines for an image that was segmented alone."""
    yield headline(record)
    yield from _findings(record)
    yield from _empty_clusters(record)
    yield from count_lines(record)
    yield from center_lines(record, "pixels", _channel_names(record))
    indices = {
        name: value for name, value in record.get("indices", {}).items() if value is not None
    }
    if indices:
        yield ", ".join(f"{_INDEX_SYMBOLS[name]} {value:.4g}" for name, value in indices.items())
    if record.get("n_truths", 1) > 1:
        yield f"Means over {record['n_truths']} people's segmentations:"
    yield from _score_lines(record.get("scores"))


def batch_summary(records: Sequence[Record]) -> Iterator[str]:
    """What a batch's records add up to."""
    if scored := [record["scores"] for record in records if "scores" in record]:
        means = {name: sum(each[name] for each in scored) / len(scored) for name in scored[0]}
        yield f"Mean: {'; '.join(_score_lines(means))}"
    inspected = [record for record in records if "has_defect" in record.get("findings", {})]
    if inspected:
        faulty = [record["input"] for record in inspected if record["findings"]["has_defect"]]
        which = f": {list_some(faulty)}" if faulty else ""
        yield f"Defects in {len(faulty)} of {len(inspected)} images{which}"


def _score_lines(scores: Mapping[str, float] | None) -> Iterator[str]:
    if scores:
        yield "accuracy {accuracy:.4f}, Dice {dice:.4f}, IoU {iou:.4f}, ARI {ari:.4f}".format(
            **scores
        )
        yield "PRI {pri:.4f}, VI {vi:.4f}, covering {covering:.4f}".format(**scores)


def _findings(record: Record) -> Iterator[str]:
    findings = record.get("findings", {})
    where = ""
    if frames := findings.get("frames"):  # As in the picture, the middle one stands for all.
        findings = frames[len(frames) // 2]
        where = f"Frame {len(frames) // 2}: "
    summary = findings.get("summary") or []
    yield from (where + line for line in ([summary] if isinstance(summary, str) else summary))


def _empty_clusters(record: Record) -> Iterator[str]:
    if empty := record.get("empty_clusters"):
        yield f"no pixel is in cluster {list_some([str(k) for k in empty])}"


def _channel_names(record: Record) -> list[str]:
    width = len(record["centers"][0])
    if width == 1:
        return [f"centre ({record['value_unit']})" if "value_unit" in record else "centre"]
    if len(record.get("bands", ())) == width:
        return [Path(band).name for band in record["bands"]]
    return [f"channel {k}" for k in range(width)]
