"""The science, on arrays. It needs numpy and scipy, and neither QGIS nor GDAL."""

from .errors import NicheCheckError
from .models.background import Background
from .models.comparison import compare_candidates
from .models.distribution import Protocol, fit_distribution
from .models.procedure import Method
from .models.study import Study
from .models.tuning import Tuning
from .novelty.distance import AreaOfApplicability, Mop, Shape
from .novelty.exdet import ExDet
from .novelty.mess import Mess
from .novelty.purv import Purv
from .novelty.training import training_from
from .nulltests.collection_bias import collection_bias_test
from .nulltests.critical_curve import fit_curve, null_points
from .nulltests.species import null_model_test
from .parallel.cluster import cluster
from .sampling.buffers import Buffers
from .sampling.cells import Cells
from .sampling.effort import collection_pools, count_effort
from .sampling.pools import Pool
from .sampling.samples import sample_cells
from .sampling.spatial import SpatialPool

__all__ = [
    "AreaOfApplicability",
    "Background",
    "Buffers",
    "Cells",
    "ExDet",
    "Mess",
    "Method",
    "Mop",
    "NicheCheckError",
    "Pool",
    "Protocol",
    "Purv",
    "Shape",
    "SpatialPool",
    "Study",
    "Tuning",
    "cluster",
    "collection_bias_test",
    "collection_pools",
    "compare_candidates",
    "count_effort",
    "fit_curve",
    "fit_distribution",
    "null_model_test",
    "null_points",
    "sample_cells",
    "training_from",
]
