"""Failures that a person can mend. Their messages are shown as they are."""


class GistmarkModelError(Exception):
    """Base of the errors below."""


class InputError(GistmarkModelError):
    """A file or a data set cannot be used."""


class ModelLoadError(GistmarkModelError):
    """A model folder, its encoder or its device cannot be used."""
