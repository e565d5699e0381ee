"""Our forward pass against `transformers`, on the same weights."""

import copy

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from gistmark_models.devices import resolve_device
from gistmark_models.scoring.longformer.forward import predict
from gistmark_models.scoring.longformer.inputs import SequenceBuilder, TokenSequence
from tests.support.examples import READING, SUMMARIES
from tests.support.longformers import (
    TINY,
    longformer_from_roberta,
    random_longformer,
    reference_logit,
    roberta_tokenizer,
)

# Lengths on both sides of a block's edge come up often.
lengths = st.integers(1, 300) | st.sampled_from([1, 127, 128, 129, 256, 257])


def random_sequences(shapes):
    rng = np.random.default_rng(0)
    return [
        TokenSequence(token_ids=rng.integers(3, 100, shared + local), global_count=shared)
        for shared, local in shapes
    ]


def tiny(windows):
    torch.manual_seed(0)
    shape = {"num_hidden_layers": len(windows), "attention_window": windows, "vocab_size": 100}
    return random_longformer(**TINY | shape)


def references(model, sequences):
    return [reference_logit(model, s.token_ids, s.global_count) for s in sequences]


@given(
    windows=st.lists(st.sampled_from([4, 8, 64, 256, 512]), min_size=1, max_size=3),
    shapes=st.lists(st.tuples(lengths, lengths), min_size=1, max_size=4),
    stack_blocks=st.booleans(),
)
@settings(max_examples=80)
def test_any_lengths_windows_and_batches_agree(windows, shapes, stack_blocks):
    model, sequences = tiny(windows), random_sequences(shapes)
    with torch.inference_mode():
        found = predict(model, sequences, stack_blocks=stack_blocks).tolist()
    assert found == pytest.approx(references(model, sequences), abs=1e-4)


def test_the_longest_input_agrees():
    model, sequences = tiny([256, 256]), random_sequences([(200, 3_896)])
    assert predict(model, sequences).tolist() == pytest.approx(
        references(model, sequences), abs=1e-4
    )


def test_gradients_agree():
    model, [sequence] = tiny([8, 8]), random_sequences([(5, 150)])
    inputs = torch.from_numpy(sequence.token_ids)[None]
    is_global = (torch.arange(155) < 5).long()[None]
    weights = list(model.parameters())
    ours, theirs = (
        torch.autograd.grad(logit.sum(), weights, materialize_grads=True)
        for logit in (
            predict(model, [sequence]),
            model(inputs, global_attention_mask=is_global).logits,
        )
    )
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-3)


def test_a_stacked_batch_in_half_precision_stays_close():
    """The code that CUDA runs, on CUDA if there is one."""
    model, sequences = tiny([64, 64, 64]), random_sequences([(3, 1), (40, 300), (150, 20)])
    expected = references(model, sequences)
    with torch.inference_mode():
        found = predict(model.half().to(resolve_device("auto")), sequences, stack_blocks=True)
    assert found.tolist() == pytest.approx(expected, abs=0.02)


def test_a_full_size_model_with_real_activations_agrees():
    model = longformer_from_roberta(window=256)
    builder = SequenceBuilder(copy.deepcopy(roberta_tokenizer().backend_tokenizer), 4_096)
    sequences = [builder.build(SUMMARIES[name], READING) for name in ("thorough", "vague")]
    expected = references(model, sequences)
    with torch.inference_mode():
        assert predict(model, sequences).tolist() == pytest.approx(expected, abs=1e-5)
    assert abs(expected[0] - expected[1]) > 1e-4
