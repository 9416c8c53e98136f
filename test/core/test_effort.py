"""The pools of the collections."""

import numpy as np
from nichecheck.core import Cells, collection_pools, count_effort
from nichecheck.core.sampling.effort import distinct_pairs


def test_effort_is_the_species_per_cell_with_32_bit_inputs():
    rng = np.random.default_rng(0)
    species, ids = rng.integers([[30_000], [200_000]], size=(2, 100_000)).astype(np.int32)
    pairs = sorted(set(zip(species.tolist(), ids.tolist())))
    assert np.transpose(distinct_pairs(species, ids)).tolist() == list(map(list, pairs))

    cells = Cells(np.arange(200_000, dtype=np.int32), np.zeros((200_000, 1)))
    visited, counts = np.unique([cell for _, cell in pairs], return_counts=True)
    pools = collection_pools(cells, count_effort(cells, ids, species))
    assert (pools["collections"].cells.ids == visited).all()
    assert (pools["effort"].weights == counts).all()
