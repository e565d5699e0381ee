"""`ModelService`."""

from gistmark.v1.models_pb2 import ListModelsRequest, ListModelsResponse, Model, ModelState
from gistmark.v1.models_pb2_grpc import ModelServiceServicer
from gistmark_jobs import presence
from gistmark_jobs.settings import BUILT_IN_MODELS
from gistmark_server.backend import Service
from gistmark_server.validation import LIMITS


class ModelService(Service, ModelServiceServicer):
    async def ListModels(self, request: ListModelsRequest, context: object) -> ListModelsResponse:
        settings = self.backend.settings
        workers = await self.backend.read(presence.live_workers, settings.silence_seconds)
        response = ListModelsResponse(limits=LIMITS, languages=settings.languages)
        for name in settings.model_names:
            model = max(
                (Model(**worker.models[name]) for worker in workers if name in worker.models),
                key=lambda model: model.state == ModelState.MODEL_STATE_READY,
                default=Model(state=ModelState.MODEL_STATE_NOT_LOADED),
            )
            model.name = name
            if name not in settings.models:
                model.kind = BUILT_IN_MODELS[name]
            model.is_default = name in settings.default_models.values()
            response.models.append(model)
        return response
