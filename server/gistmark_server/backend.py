"""What the services share."""

import asyncio
from dataclasses import dataclass

from gistmark_jobs.database import Arguments, Database, Operation, Result
from gistmark_jobs.records import Ref
from gistmark_jobs.settings import Settings
from gistmark_server.admission import Admission
from gistmark_server.authentication import CALLER
from gistmark_server.dispatcher import Dispatcher
from gistmark_server.metrics import Metrics


@dataclass(frozen=True)
class Backend:
    settings: Settings
    database: Database
    dispatcher: Dispatcher
    admission: Admission
    metrics: Metrics

    async def read(
        self,
        operation: Operation[Arguments, Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        return await asyncio.to_thread(lambda: self.database.read(operation, *args, **kwargs))

    async def write(
        self,
        operation: Operation[Arguments, Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        result = await self.admission.in_turn(
            lambda: self.database.write(operation, *args, **kwargs)
        )
        self.dispatcher.wake()
        return result

    async def erase_log(self) -> None:
        await self.admission.in_turn(self.database.erase_log)


class Service:
    def __init__(self, backend: Backend) -> None:
        self.backend = backend

    @property
    def tenant(self) -> str:
        return CALLER.get()

    def ref(self, collection: str, name: str) -> Ref:
        return Ref.parse(self.tenant, collection, name)
