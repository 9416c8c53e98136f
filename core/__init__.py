"""The science, on arrays. It needs numpy and scipy, and neither QGIS nor GDAL."""

from .bias import collection_bias_test
from .cells import Cells, sample_cells
from .cluster import cluster
from .curve import fit_curve, null_points
from .distribution import Protocol, fit_distribution
from .errors import NicheCheckError
from .novelty.exdet import ExDet
from .novelty.mess import Mess
from .novelty.purv import Purv
from .novelty.training import training_from
from .nullmodel import null_model_test
from .pools import Pool
from .spatial import SpatialPool
from .study import Method, Study

__all__ = [
    "Cells",
    "ExDet",
    "Mess",
    "Method",
    "NicheCheckError",
    "Pool",
    "Protocol",
    "Purv",
    "SpatialPool",
    "Study",
    "cluster",
    "collection_bias_test",
    "fit_curve",
    "fit_distribution",
    "null_model_test",
    "null_points",
    "sample_cells",
    "training_from",
]
