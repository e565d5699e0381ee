"""The Python client of Gistmark."""

from gistmark.async_client import AsyncClient
from gistmark.client import Client
from gistmark.errors import GistmarkError, Reason
from gistmark.tls import Tls
from gistmark.v1.assignments_pb2 import Assignment, Grade
from gistmark.v1.jobs_pb2 import Job, JobState
from gistmark.v1.readings_pb2 import Document, Reading
from gistmark.v1.results_pb2 import ItemResult, Level
from gistmark.v1.reviews_pb2 import Review
from gistmark.v1.scoring_pb2 import Summary

__all__ = [
    "Assignment",
    "AsyncClient",
    "Client",
    "Document",
    "GistmarkError",
    "Grade",
    "ItemResult",
    "Job",
    "JobState",
    "Level",
    "Reading",
    "Reason",
    "Review",
    "Summary",
    "Tls",
]
