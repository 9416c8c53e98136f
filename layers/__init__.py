"""From QGIS and GDAL to arrays, and back."""
