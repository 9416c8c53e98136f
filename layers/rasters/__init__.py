"""Raster files, read into blocks of cells."""
