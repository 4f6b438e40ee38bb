"""The transition systems' names in configs, importable without Numba."""

SYSTEMS = ("arc-hybrid-swap", "arc-hybrid", "arc-eager", "arc-standard")
ARC_HYBRID_SWAP, ARC_HYBRID, ARC_EAGER, ARC_STANDARD = range(len(SYSTEMS))
