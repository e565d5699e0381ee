"""What the commands share in talking to a person."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path


class CommandError(Exception):
    """Ends the command with this message and no traceback."""


def printable(text: str) -> str:
    """Put text on one line, without the control codes that a terminal would obey."""
    return "".join(filter(str.isprintable, " ".join(text.split())))


def check_destination(out: Path, *inputs: Path) -> None:
    """Refuse before the work what would fail, or do harm, after it."""
    if out.is_dir() or not out.parent.is_dir():
        raise CommandError(f"{out} must name a file in a folder that exists.")
    if out.exists() and any(out.samefile(path) for path in inputs):
        raise CommandError(f"{out} would overwrite an input.")


def check_outside(out: Path, submissions: Path) -> None:
    if submissions.resolve() in out.resolve().parents:
        raise CommandError(f"{out} would be taken for a submission. Put it outside {submissions}.")


def check_table_destination(out: Path, *inputs: Path) -> None:
    check_destination(out, *inputs)
    if out.suffix.lower() in (".json", ".jsonl", ".ods", ".tsv", ".xls"):
        raise CommandError(f"--out writes CSV or xlsx. Use {out.with_suffix('.csv')}.")


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Show progress on standard error. The block reports the count done and the total."""
    from tqdm import tqdm

    # In a log file, each update would stay.
    with tqdm(desc=label, unit="", mininterval=0.2 if sys.stderr.isatty() else 10) as bar:

        def show(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield show
