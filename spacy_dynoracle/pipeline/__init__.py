"""The spaCy components: they move data between Docs and arrays."""
