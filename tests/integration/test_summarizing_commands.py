"""`gistmark summarize`, `train summarizer` and `evaluate summarizer`."""

import json
import random
import re

import pytest

from gistmark_models.summarizing.results import Request
from gistmark_models.summarizing.summarizer import Summarizer
from gistmark_models.text.language import main_language
from tests.support.examples import READING, READING_FILE
from tests.support.stack import gistmark

ANIMALS = {"dog": "Der Hund", "cat": "Die Katze", "horse": "Das Pferd", "bird": "Der Vogel"}
PLACES = {"garden": "im Garten", "forest": "im Wald", "house": "im Haus", "field": "auf dem Feld"}
ASIDES = {
    "It rained all through the long morning.": "Es regnete den ganzen langen Morgen.",
    "Nobody came to visit us that week.": "Niemand besuchte uns in dieser Woche.",
    "We had soup and bread for our lunch.": "Wir hatten Suppe und Brot zum Mittagessen.",
}


def write_examples(path, count, seed=0):
    """One sentence of each reading, anywhere in it, is its summary and its tree's root."""
    rng = random.Random(seed)
    with path.open("w") as lines:
        for _ in range(count):
            animal, place = rng.choice(list(ANIMALS)), rng.choice(list(PLACES))
            key = f"The {animal} sleeps in the {place} every night."
            german = ASIDES | {key: f"{ANIMALS[animal]} schläft jede Nacht {PLACES[place]}."}
            sentences = rng.sample(list(german), 4)
            record = {"sentences": sentences, "summary": key, "de": german[key]}
            record["heads"] = [-1 if each == key else sentences.index(key) for each in sentences]
            record["text_de"] = " ".join(map(german.get, sentences))
            print(json.dumps(record), file=lines)
    return path


def row_of(report, name):
    return [
        float(n)
        for n in re.findall(r"\| ([\d.]+)", re.search(rf"\| {re.escape(name)} .*", report)[0])
    ]


def test_each_reading_gets_a_line_and_a_bad_one_fails_alone(stack, tmp_path):
    (page := tmp_path / "page.html").write_text(f"<h1>Bees</h1><p>{READING}</p>")
    (broken := tmp_path / "broken.docx").write_text("not a document")
    out = tmp_path / "out.jsonl"
    done = gistmark("summarize", READING_FILE, broken, page, "--words", 50, "--out", out)
    plain, bad, html = map(json.loads, out.read_text().splitlines())
    assert [r["status"] for r in (plain, bad, html)] == [
        "summarized",
        "unreadable_file",
        "summarized",
    ]
    assert "broken.docx" in done.stderr and "2 of 3" in done.stderr
    for line in plain["lines"]:
        sentence = plain["sentences"][line["sentence"]]
        assert READING[sentence["start"] : sentence["end"]] == line["text"]
    assert len(html["sentences"]) == len(plain["sentences"])

    server = "--server", stack.address
    assert "└── " in gistmark("summarize", READING_FILE, *server).stdout
    refused = gistmark("summarize", READING_FILE, "--language", "xx", *server, status=1)
    assert "de, en, fr" in refused.stderr


def test_a_bilstm_learns_to_write_and_to_choose(tmp_path):
    data, model = write_examples(tmp_path / "train.jsonl", 320), tmp_path / "model"
    small = "--backbone", "bilstm", "--width", 32, "--epochs", 5
    gistmark("train", "summarizer", data, *small, "--trees", data, "--out", model)
    unseen = write_examples(tmp_path / "test.jsonl", 20, seed=1)
    asked = "--model", model, "--words", 6, "--abstractive"
    report = gistmark("evaluate", "summarizer", unseen, *asked).stdout
    assert row_of(report, "Opening")[0] < 60
    assert row_of(report, str(model))[0] > 90
    assert row_of(report, f"{model}, abstractive")[0] > 70
    assert row_of(report, "Outline")[-1] > 90 > row_of(report, "Previous sentence")[-1]


def test_a_model_trained_for_german_takes_the_translators_place(tmp_path):
    data, model = write_examples(tmp_path / "train.jsonl", 4), tmp_path / "model"
    small = json.dumps({"de": "google-t5/t5-small"})
    gistmark("train", "summarizer", data, "--language", "de", "--out", model, translators=small)
    summarizer = Summarizer(device="cpu", translators={"de": str(model)})
    [result] = summarizer.summarize([Request(READING, 1, language="de")])
    assert main_language([result.text]) == "de" and result.lines[0].english in READING
    asked = "--model", model, "--language", "de", "--words", 1, "--most", 4
    assert row_of(gistmark("evaluate", "summarizer", data, *asked).stdout, str(model))[0] > 30


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"summary": "Bees."}', "line 1: The reading has no words"),
        ('{"sentences": ["One.", "Two."], "summary": "One.", "heads": [-1]}', "line 1: heads"),
    ],
)
def test_unusable_data_is_refused_by_name(tmp_path, line, cause):
    (data := tmp_path / "data.jsonl").write_text(line)
    assert cause in gistmark("evaluate", "summarizer", data, status=1).stderr
