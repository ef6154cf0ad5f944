"""The sizes that limit the sharp bound's work. They affect its cost and its tightness, but never its truth."""

BATCH_RIDGES, BATCH_CELLS, BATCH_VALUES = 32, 512, 2**19
"""The most ridges, cells, and cells times modes that are computed together."""
BLOCK_NODES = 256
"""The number of nodes in a block. It is small so that a block's arrays over cells stay in the processor's cache."""
NODE_BATCH_VALUES = 2**22
"""The most values of modes that are computed together. They are kept between passes if one batch holds them all."""
LEADING_MODES = 48
"""Among this many leading modes, the mean of h₀² is computed exactly. A ceiling stands for the rest."""
MAX_MATRIX_RANK = 1024
"""Above this M an eigenvalue problem for each floor costs too much, so floors use only the greatest leverage."""
MAX_EXACT_NODES = 2**15
"""The most nodes of an exact rule on the sphere or the hypercube. With more, the looser closed forms are used."""


def heavy_node_count(rank: int) -> int:
    """Return how many nodes of greatest leverage a floor treats one by one."""
    return max(8 * rank, 2**25 // rank**2)
