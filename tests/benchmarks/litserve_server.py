"""The default scorer, feedback and all, in plain torch behind LitServe's dynamic batching."""

import itertools
import sys

import litserve
import torch

from gistmark_models.encoding.sentence_encoder import in_torch
from gistmark_models.scoring.analysis.analyzer import Analyzer
from gistmark_models.scoring.loading import DEFAULT_SCORER
from gistmark_models.scoring.results import Assessment
from gistmark_models.scoring.scorer import Scorer
from gistmark_models.scoring.tagged.folder import ScorerFolder
from gistmark_models.scoring.tagged.rater import TaggedRater
from gistmark_models.scoring.tagged.runtimes.torch_runtime import TorchRuntime
from gistmark_workers.stored_scores import stored_scores


class Api(litserve.LitAPI):
    def setup(self, device):
        folder, analyzer = ScorerFolder.open(DEFAULT_SCORER), Analyzer("cpu")
        encoder = analyzer.encode.__self__
        encoder._run = in_torch(encoder.folder, "cpu", dtype="float32")
        rater = TaggedRater(folder, TorchRuntime(folder, "cpu", torch.float32))
        self.scorer = Scorer(rater, "cpu", analyzer)

    def decode_request(self, request):
        return [(text, request["reading"]) for text in request["texts"]]

    def predict(self, requests):
        results = iter(self.scorer.score(itertools.chain.from_iterable(requests)))
        return [list(itertools.islice(results, len(request))) for request in requests]

    def encode_response(self, results):
        return [stored_scores(r) if isinstance(r, Assessment) else r.name for r in results]


if __name__ == "__main__":
    server = litserve.LitServer(
        Api(max_batch_size=32, batch_timeout=0.01), accelerator="cpu", timeout=False
    )
    server.run("127.0.0.1", int(sys.argv[1]), generate_client_file=False, log_level="warning")
