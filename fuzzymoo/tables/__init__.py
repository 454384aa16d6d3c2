"""Real tables: reading them, turning their columns into features, clustering and writing them."""

from pathlib import Path

# Here, so that a command can tell a table from an image without importing pandas.
XLSX_SUFFIXES = (".xlsx", ".xlsm")
WORKBOOK_SUFFIXES = (*XLSX_SUFFIXES, ".xls", ".xlsb", ".ods")
PARQUET_SUFFIXES = (".parquet", ".pq")
TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".data")
COMPRESSION_SUFFIXES = (".gz", ".bz2", ".zst")
TABLE_SUFFIXES = (*TEXT_SUFFIXES, *WORKBOOK_SUFFIXES, *PARQUET_SUFFIXES)


def uncompressed(path: Path) -> Path:
    """The name that a file would have if it were unpacked: a.csv for a.csv.gz."""
    return path.with_suffix("") if path.suffix.lower() in COMPRESSION_SUFFIXES else path


def is_table(path: Path) -> bool:
    """Whether a file's name says that it is a table."""
    return uncompressed(path).suffix.lower() in TABLE_SUFFIXES
