"""Threads, dask clusters and BLAS."""
