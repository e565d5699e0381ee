"""Celery workers: load a batch, run a model, save the results."""
