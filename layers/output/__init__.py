"""Writing rasters, tables and styles, without losing a file."""
