"""Models with their training and evaluation. They know nothing of gRPC, Celery or SQL."""
