import csv
import json
import re

from playwright.sync_api import sync_playwright

from tests.support.examples import REVIEWS_FILE, generated_reviews, rows_of
from tests.support.stack import gistmark, program


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_reviews_starts_its_own_stack_and_prints_a_digest():
    printed = gistmark("reviews", REVIEWS_FILE)
    assert re.search(r"difficulty +\d+ +\d\.\d\d +\+ ", printed.stdout)
    assert "Analysed 11 of 12 reviews. 1 unsupported_language." in printed.stderr


def test_several_comment_columns_are_read_as_one_review(stack, tmp_path):
    file, out = tmp_path / "survey.csv", tmp_path / "out.jsonl"
    file.write_text("id;Best;Worst;id\n007;great lectures;exams are too hard;x\n008;-;;y\n")
    columns = ("--text-column", "best", "--text-column", "worst")
    gistmark("reviews", file, *columns, "--server", stack.address, "--out", out)
    first, second = lines_of(out)
    assert (first["row"]["id"], first["row"]["id (4)"], first["status"]) == ("007", "x", "scored")
    top = max(first["sentences"], key=lambda sentence: sentence["attention"]["difficulty"])
    assert first["text"][top["start"] : top["end"]] == "exams are too hard"
    assert first["ratings"]["difficulty"] > 3
    assert (second["status"], second["sentences"]) == ("empty_text", [])


def test_the_report_works_in_a_browser_and_text_stays_text(stack, tmp_path):
    # An editor's tags would be taken out as the file is read.
    markup = "<svg onload=alert(1)> Great class! </article><iframe src=x></iframe>"
    rows = [*rows_of(REVIEWS_FILE), {"course": "<b>Art</b>", "text": f"This is the one. {markup}"}]
    file, report = tmp_path / "survey.csv", tmp_path / "report.html"
    with file.open("w", encoding="utf-8", newline="") as table:
        writer = csv.DictWriter(table, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    gistmark("reviews", file, "--server", stack.address, "--group-by", "course", "--report", report)

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program("chromium")).new_page()
        page.goto(report.as_uri())
        assert "estimates" in page.inner_text(".notice")
        assert page.locator("svg, iframe, b").count() == 0
        assert page.text_content("#review12 .text") == rows[12]["text"]
        assert page.text_content("#review11 .text") == rows[11]["text"]  # Not analysed.
        assert "(actual 5)" in page.text_content("#review0")
        assert page.locator(".groups td:first-child").all_inner_texts() == ["Biology", "All others"]

        def shades():
            script = "spans => spans.map(span => getComputedStyle(span).backgroundColor)"
            return page.locator("#review0 .text span").evaluate_all(script)

        strongest = "rgb(255, 187, 41)"
        assert shades()[0] == strongest
        page.get_by_label("difficulty").check()
        assert shades()[0] != strongest == shades()[1]


def test_a_model_is_trained_served_and_evaluated(tmp_path):
    survey, model, out = tmp_path / "survey.csv", tmp_path / "model", tmp_path / "out.jsonl"
    with survey.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["Comment", "Food", "tags"])
        for row, (text, rated, _) in enumerate(generated_reviews(300)):
            tags = "Kind;quick" if rated["staff"] > 50 else "quick"
            writer.writerow([text, rated["food"] if row % 9 else "-", tags])
    options = ("--aspects", "food", "--from-tags", "staff=kind", "--vectors", "bag-of-words")
    printed = gistmark("train", "reviews", survey, *options, "--out", model).stdout
    ours, of_mean = map(
        float, re.search(r"food +\| +\d+ \| +([\d.]+) \| +([\d.]+)", printed).groups()
    )
    assert ours < of_mean / 3
    gistmark("reviews", survey, "--model", model, "--out", out)
    assert all((r["ratings"]["staff"] > 0.5) == ("Kind" in r["row"]["tags"]) for r in lines_of(out))

    # Constructed labels: the aspect's sentence explains it very well, and unsure judges are wrong.
    marked, plot = tmp_path / "marked.jsonl", tmp_path / "plot.png"
    with marked.open("w") as file:
        for row, (text, _, reasons) in enumerate(generated_reviews(40, seed=2)):
            food, staff = ((text.index(r), text.index(r) + len(r)) for r in reasons.values())
            level, confidence = (5, 0.95) if row % 4 else (2, 0.3)
            judgements = [
                {"span": food, "aspect": "food", "level": level, "confidence": confidence},
                {"span": staff, "aspect": "food", "level": 1, "confidence": 0.95},
            ]
            opinions = [{"span": staff, "category": "Service"}]
            print(
                json.dumps({"text": text, "opinions": opinions, "judgements": judgements}),
                file=file,
            )
    options = ("--model", model, "--category", "staff=Service", "--plot", plot)
    printed = re.sub(r"[ |]+", " ", gistmark("evaluate", "reviews", marked, *options).stdout)
    assert " staff 40 1.000 0.250 " in printed
    assert " food 0.000 80 0.875 0.200 0.875 " in printed
    assert " food 0.900 70 1.000 0.200 1.000 " in printed
    assert plot.read_bytes().startswith(b"\x89PNG")
