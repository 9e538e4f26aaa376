"""Audits of tables too large for memory: DuckDB or Spark sums the rows, and the sums are coded as rows are."""
