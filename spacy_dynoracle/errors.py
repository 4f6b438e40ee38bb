"""The error that the command line shows as one line."""


class InputError(ValueError):
    """A file, setting or annotation that the user can correct; the message says which and why."""
