"""Transition systems and their oracles, on plain arrays."""
