"""The Python client of Gistmark."""

from gistmark.async_client import AsyncClient
from gistmark.client import Client
from gistmark.errors import GistmarkError, Reason
from gistmark.v1.jobs_pb2 import Job, JobState
from gistmark.v1.readings_pb2 import Reading
from gistmark.v1.results_pb2 import ItemResult
from gistmark.v1.reviews_pb2 import Review
from gistmark.v1.scoring_pb2 import Summary

__all__ = [
    "AsyncClient",
    "Client",
    "GistmarkError",
    "ItemResult",
    "Job",
    "JobState",
    "Reading",
    "Reason",
    "Review",
    "Summary",
]
