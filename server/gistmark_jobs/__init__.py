"""All that server and workers share: settings, the job store and the Celery app."""
