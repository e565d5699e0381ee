"""Read JSON Lines: as a table with a column for every key, or as records of a known shape."""

import io
import json
from collections import Counter
from collections.abc import Callable, Iterator
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from gistmark_models.errors import InputError
from gistmark_models.text.files import File, encodable, read_text
from gistmark_models.text.headers import NumberedRow

Record = TypeVar("Record", bound=BaseModel)

_MOST_KEYS = 1_000


def read_json_lines(file: File) -> tuple[list[str], list[NumberedRow]]:
    records = [
        (number, _record(line, f"{file}, line {number}"))
        for number, line in enumerate(io.StringIO(read_text(file), newline=None), start=1)
        if line.strip()
    ]
    header = list(dict.fromkeys(key for _, record in records for key in record))
    if len(header) > _MOST_KEYS:
        raise InputError(f"{file} has more than {_MOST_KEYS:,} different keys.")
    return header, [(number, [record.get(key, "") for key in header]) for number, record in records]


def validated_lines(
    file: File, shape: type[Record], is_wanted: Callable[[int], bool] = lambda number: True
) -> Iterator[tuple[int, Record]]:
    """Yield each record with its line's number. A line that is not wanted is not checked."""
    for number, line in enumerate(io.StringIO(read_text(file), newline=None), start=1):
        if not line.strip() or not is_wanted(number):
            continue
        try:
            record = shape.model_validate_json(line)
        except ValidationError as error:
            problem = error.errors()[0]
            field = ".".join(map(str, problem["loc"]))
            raise InputError(f"{file}, line {number}: {field} {problem['msg']}.") from error
        yield number, record


def _record(line: str, place: str) -> dict[str, str]:
    try:
        values = json.loads(line)
        # This second reading keeps repeated keys, and numbers as they are spelled.
        pairs = json.loads(line, object_pairs_hook=list, parse_float=str, parse_int=str)
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "too large a value")
        raise InputError(f"{place} is not JSON ({cause}). Give each line one object.") from error
    if not isinstance(values, dict):
        raise InputError(f"{place} is not a JSON object. Give each line one object.")
    if len(pairs) > len(values):
        [(repeated, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(f"{place} has the key '{repeated}' twice.")
    return {
        encodable(key): encodable(value if isinstance(value, str) else _spelled(values[key]))
        for key, value in pairs
    }


def _spelled(value: object) -> str:
    return "" if value is None else json.dumps(value, ensure_ascii=False)
