"""Pipelines measured side by side; `run.benchmark` is the way in.

Nothing is imported here, because each timed process imports this package.
"""
