"""Example texts, and generated summaries that resemble a class's in length and copying."""

import csv
import random
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
CLASS_FILE = ROOT / "examples" / "class.csv"
READING_FILE = ROOT / "examples" / "reading.txt"
REVIEWS_FILE = ROOT / "examples" / "reviews.csv"

READING = READING_FILE.read_text(encoding="utf-8")
with CLASS_FILE.open(encoding="utf-8", newline="") as file:
    SUMMARIES = {row["example"]: row["text"] for row in csv.DictReader(file)}

_WELL_SPELT = [text for name, text in SUMMARIES.items() if name != "misspelt"]
_SENTENCES = re.findall(r"[A-Z][^.\n]+\.", " ".join([READING, *_WELL_SPELT]))


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def generated_summaries(count, seed=0):
    """Distinct texts with the CommonLit corpus's lengths: a median of 57 words, a mean of 75."""
    rng = random.Random(seed)
    summaries = {}
    while len(summaries) < count:
        length = min(650, 20 + round(rng.lognormvariate(3.61, 0.9)))
        words = " ".join(rng.choices(_SENTENCES, k=length // 5)).split()
        summaries[" ".join(words[:length])] = None
    return list(summaries)


def write_graded_folder(folder, readings=2, per_reading=40):
    """Made-up scores with a rule to learn: Content is length, Wording is the word "clever"."""
    folder.mkdir()
    with (folder / "prompts.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [("prompt_id", "prompt_text"), *((n, f"Part {n}. {READING}") for n in range(readings))]
        )
    with (folder / "summaries.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["prompt_id", "text", "content", "wording"])
        for row, text in enumerate(generated_summaries(readings * per_reading)):
            words = text.split()[: 8 + row % 23]
            clever = row // readings % 2
            words[:0] = ["Bees", "are", "very", "clever:" if clever else "clumsy:"]
            writer.writerow([row % readings, " ".join(words), len(words) / 10, clever])
    return folder


_OPINIONS = {
    "food": ("the soup was delicious", "the soup was stale"),
    "staff": ("our waiter was friendly", "our waiter was rude"),
}
_ASIDES = ["we came on a monday", "it is near the station", "we parked behind the hall"]


def generated_reviews(count, seed=0):
    """Yield a text, its ratings from 0 to 100, and the sentence behind each. Ratings correlate."""
    rng = random.Random(seed)
    for _ in range(count):
        mood = rng.randrange(2)
        is_bad = {aspect: mood if rng.random() < 0.7 else 1 - mood for aspect in _OPINIONS}
        reasons = {aspect: _OPINIONS[aspect][bad] + "." for aspect, bad in is_bad.items()}
        sentences = [*reasons.values(), *(f"{aside}." for aside in rng.sample(_ASIDES, 2))]
        rng.shuffle(sentences)
        ratings = {aspect: 90 - 80 * bad + rng.randint(-10, 10) for aspect, bad in is_bad.items()}
        yield " ".join(sentences), ratings, reasons
