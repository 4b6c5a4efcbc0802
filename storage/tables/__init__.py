"""CSV and Parquet files, read and written in blocks."""
