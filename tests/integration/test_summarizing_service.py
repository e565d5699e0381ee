"""`ReadingService`'s summaries, on the real models."""

import json
import sqlite3
from contextlib import closing

import pytest

from gistmark import Document, GistmarkError, Reason
from gistmark_models.text.language import main_language
from tests.support.examples import READING, SUMMARIES
from tests.support.marian import save_babbling_marian
from tests.support.stack import eventually, is_running


def refusal(call, *arguments, **options):
    with pytest.raises(GistmarkError) as raised:
        call(*arguments, **options)
    return raised.value


def test_a_registered_reading_gets_the_same_outline_as_its_text(client):
    result = client.summarize(READING, words=40).result
    reading = result.reading
    assert client.summarize(client.create_reading(READING), words=40).result == result
    assert (reading.text, reading.language) == (READING, "en")
    assert reading.summary == " ".join(line.english for line in reading.lines)
    assert [sentence.parent for sentence in reading.sentences].count(-1) == 1
    assert sum(sentence.is_key_idea for sentence in reading.sentences) == 4
    assert result.model_revision


def test_a_bad_reading_fails_alone(client):
    def mentioning(end):
        return Document(
            text=READING, entities=[{"mentions": [{"end": 5}, {"start": 9, "end": end}]}]
        )

    german = "Die Bienen suchen im Frühling zusammen ein neues Zuhause."
    documents = [READING, "…", "<p></p>", "a" * 400_001, german, mentioning(20), mentioning(9_999)]
    job = client.wait(client.submit_readings(documents).name)
    results = list(client.results(job.name))
    assert [result.failure.reason for result in results] == [
        *("", "READING_MISSING", "READING_MISSING", "READING_TOO_LONG"),
        *("UNSUPPORTED_LANGUAGE", "", "INVALID_OPTIONS"),
    ]
    assert results[0].reading.sentences != results[5].reading.sentences


@pytest.mark.parametrize("language", ["de", "FR-ca"])
def test_a_translation_keeps_its_english_beside_it(client, language):
    job = client.wait(client.submit_readings([READING], words=30, language=language).name)
    [result] = client.results(job.name)
    english = client.summarize(READING, words=30).result.reading
    assert [line.english for line in result.reading.lines] == [line.text for line in english.lines]
    assert (
        result.reading.language == main_language([result.reading.summary]) == language[:2].lower()
    )


def test_signs_that_the_translator_lacks_come_through(client):
    reading = "Bolívar measured the warm water during El Niño, and found 10²³ cells in it."
    summary = client.summarize(reading, language="de").result.reading.summary
    assert all(word in summary for word in ("Bolívar", "Niño", "10²³", "Wasser"))


def test_languages_are_listed_and_named_in_a_refusal(client):
    assert client.list_models().languages == ["de", "en", "fr"]
    error = refusal(client.summarize, READING, language="es")
    assert error.reason == Reason.LANGUAGE_NOT_OFFERED and "de, en, fr" in error.message


def test_an_operator_adds_languages_and_a_wrong_one_is_never_a_success(new_stack, tmp_path):
    marian = str(save_babbling_marian(tmp_path / "marian"))
    translators = {"ro": "google-t5/t5-small", "es": "google-t5/t5-small", "it": marian}
    client = new_stack(translators=json.dumps(translators), worker_models='["structsum"]').client
    client.timeout = 240
    assert (
        main_language([client.summarize(READING, words=9, language="ro").result.reading.summary])
        == "ro"
    )
    error = refusal(client.summarize, READING, language="es")
    assert error.reason == Reason.MODEL_UNAVAILABLE and "'es'" in error.message
    error = refusal(client.summarize, READING, words=9, language="it")
    assert error.reason == Reason.TRANSLATION_FAILED


@pytest.mark.parametrize("killed", ["main", "summarizing"])
def test_summaries_have_their_own_process_which_ends_with_the_worker(new_stack, killed):
    stack = new_stack("--no-worker")
    worker = stack.start_worker()
    stack.wait_until_serving()
    half = eventually(
        lambda: [child for child in worker.children() if child.nice() > worker.nice()]
    )[0]
    [child] = eventually(half.children)
    with closing(sqlite3.connect(stack.data_dir / "jobs.sqlite3", timeout=30)) as store:
        store.execute("BEGIN IMMEDIATE")  # So that it is not frozen with the write lock.
        child.suspend()
        eventually(lambda: child.status() == "stopped")
    job = stack.client.submit_readings([READING])
    assert stack.client.score(SUMMARIES["short"], READING).result.HasField("scores")
    assert not stack.client.get_job(job.name).HasField("end_time")
    child.resume()
    assert stack.client.wait(job.name).succeeded_count == 1

    family = [worker, *worker.children(recursive=True)]
    (worker if killed == "main" else half).kill()
    eventually(lambda: not any(map(is_running, family)))
    assert worker.wait() != 0
