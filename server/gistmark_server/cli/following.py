"""Follow a command's job to its end."""

import asyncio
from contextlib import suppress

from gistmark import AsyncClient, GistmarkError, ItemResult, Job, JobState
from gistmark_server.cli.terminal import CommandError, progress_bar

_CANCEL_SECONDS = 2


async def follow(client: AsyncClient, job: Job, timeout: float | None, label: str) -> Job:
    """Show progress and return the ended job. A timeout or an interruption cancels it."""
    try:
        with progress_bar(label) as show:
            async with asyncio.timeout(timeout):
                async for job in client.watch(job.name):  # noqa: B020
                    show(job.succeeded_count + job.failed_count, job.item_count)
    except TimeoutError:
        return await client.cancel_job(job.name)
    except asyncio.CancelledError:
        with suppress(GistmarkError, TimeoutError):
            await asyncio.wait_for(client.cancel_job(job.name), _CANCEL_SECONDS)
        raise
    return job


def has_results(job: Job) -> bool:
    """Whatever was done is worth writing, even if the job stopped early."""
    return job.state == JobState.JOB_STATE_SUCCEEDED or job.succeeded_count > 0


def check_ending(job: Job, outcome: str) -> None:
    if job.state == JobState.JOB_STATE_FAILED:
        raise CommandError(job.failure.message)
    if job.state == JobState.JOB_STATE_CANCELLED:
        raise CommandError(f"The job was cancelled or ran past --timeout. {outcome}")


def status_of(result: ItemResult) -> str:
    return result.failure.reason.lower() or "scored"
