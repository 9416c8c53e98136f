"""The science, on arrays. It needs numpy and scipy, and neither QGIS nor GDAL."""

from .errors import NicheCheckError
from .models.distribution import Protocol, fit_distribution
from .models.study import Method, Study
from .novelty.exdet import ExDet
from .novelty.mess import Mess
from .novelty.purv import Purv
from .novelty.training import training_from
from .nulltests.collection_bias import collection_bias_test
from .nulltests.critical_curve import fit_curve, null_points
from .nulltests.species import null_model_test
from .parallel.cluster import cluster
from .sampling.cells import Cells, sample_cells
from .sampling.pools import Pool
from .sampling.spatial import SpatialPool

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
