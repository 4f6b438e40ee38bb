"""A fast tagger and dynamic-oracle parser for Universal Dependencies in spaCy."""
