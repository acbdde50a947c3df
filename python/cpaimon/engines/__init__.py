"""Internal: what stands behind a scan's `to_pandas`, `to_polars`, `to_duckdb` and `to_ray`."""
