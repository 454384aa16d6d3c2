"""Real tables: reading them, choosing and scaling their columns, clustering and writing them."""

# Here, so that a command can tell a table from an image without importing pandas.
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
PARQUET_SUFFIXES = (".parquet", ".pq")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".data", *WORKBOOK_SUFFIXES, *PARQUET_SUFFIXES)
