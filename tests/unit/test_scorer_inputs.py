import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer

from gistmark_models.batching import batches_by_tokens
from gistmark_models.scoring.analysis.overlap import LONGEST_NGRAM, OVERLAP_COUNTS, ReadingIndex
from gistmark_models.scoring.loading import DEFAULT_SCORER
from gistmark_models.scoring.tagged.folder import ScorerFolder
from gistmark_models.scoring.tagged.inputs import COPY_TAGS, SummaryEncoder, window_batches
from gistmark_models.scoring.tagged.topic_swap import TopicSwap
from gistmark_models.text.clean import CleanText
from tests.support.examples import READING, generated_summaries

words = st.lists(st.sampled_from(["bees", "dance", "fly"]), max_size=25)


@pytest.fixture(scope="module")
def encoder_folder():
    return ScorerFolder.open(DEFAULT_SCORER).config.encoder.folder()


@pytest.fixture(scope="module")
def encoder(encoder_folder):
    return SummaryEncoder(encoder_folder, window_tokens=32)


@pytest.fixture(scope="module")
def encode(encoder, scorer):
    """Encode a text as if all of it counted."""

    def encode(text, reading=READING):
        [analysis] = scorer.analyzer.analyze([(reading, reading)])
        return encoder.encode(dataclasses.replace(analysis, counted=CleanText(text)))

    return encode


@given(reading=words, summary=words.filter(bool))
def test_copy_lengths_match_a_plain_search(reading, summary):
    expected = [0] * len(summary)
    for n in range(1, LONGEST_NGRAM + 1):
        for start in range(len(summary) - n + 1):
            if any(
                reading[at : at + n] == summary[start : start + n] for at in range(len(reading))
            ):
                expected[start : start + n] = [n] * n
    index = ReadingIndex(reading)
    assert index.copy_lengths(summary).tolist() == expected
    assert np.isfinite(index.counts(summary)).sum() == OVERLAP_COUNTS
    for here, there, length in index.passages(summary):
        assert summary[here : here + length] == reading[there : there + length]
    assert bool(index.passages(summary)) == (max(expected) >= 5)


@given(lengths=st.lists(st.integers(1, 300)), budget=st.integers(1, 1_000))
def test_batches_hold_everything_once_within_the_budget(lengths, budget):
    batches = list(batches_by_tokens(lengths, budget))
    assert sorted(index for batch in batches for index in batch) == list(range(len(lengths)))
    for batch in batches:
        assert len(batch) == 1 or len(batch) * max(lengths[index] for index in batch) <= budget


def test_tokens_carry_the_copy_length_of_their_word(encode):
    [window] = encode("Zzyzx: the queen takes.").windows
    *unknown_pieces, colon, the, queen, takes, stop = window[1, 1:-1].tolist()
    assert set(unknown_pieces) == {COPY_TAGS}
    assert (the, queen, takes) == (3, 3, 3)
    assert colon == stop == LONGEST_NGRAM + 1


def test_windows_hold_every_token(encode, encoder_folder):
    tokenizer = Tokenizer.from_file(str(encoder_folder / "tokenizer.json"))
    tokenizer.no_truncation()
    windows = encode(READING).windows
    assert max(window.shape[1] for window in windows) <= 32
    kept = [token for window in windows for token in window[0, 1:-1].tolist()]
    assert kept == tokenizer.encode(READING, add_special_tokens=False).ids


def test_a_typed_special_token_is_ordinary_text(encode):
    [window] = encode("bees [SEP] dance [CLS]").windows
    start, *middle, end = window[0].tolist()
    assert start not in middle
    assert end not in middle


def test_topic_swap_changes_only_the_readings_own_words(encoder, encode):
    bees = encode("The queen saw the queen nap.", "The queen flies.")
    ants = encode("The ant digs.", "The ant digs.")
    swap = TopicSwap([[bees], [ants]], encoder.vocabulary())
    rng = np.random.default_rng(0)
    swapped = np.array([swap(bees, rng).windows[0] for _ in range(200)])
    changed = (swapped != bees.windows[0]).mean(axis=0)
    assert np.argwhere(changed).tolist() == [[0, 2], [0, 5]]
    assert changed[0, 2] == pytest.approx(0.8, abs=0.1)
    assert (swapped[:, 0, 2] == swapped[:, 0, 5]).all()


def test_a_window_is_padded_alike_in_any_company(encode):
    summaries = [encode(text) for text in generated_summaries(30)]
    shares = np.zeros(len(summaries))
    for batch in window_batches(summaries, 128, pad_to=8):
        assert (np.ceil(batch.mask.sum(axis=1) / 8) * 8 == batch.mask.shape[1]).all()
        np.add.at(shares, batch.owners, batch.shares)
    assert shares == pytest.approx(1)
