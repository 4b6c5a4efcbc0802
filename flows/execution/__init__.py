"""Where work runs: in processes of our own, or on a Dask cluster."""
