"""Spell a spreadsheet's value as its cell shows it, but never round it."""

import datetime
import re
from decimal import Decimal

_NUMBER = re.compile(r"[#,]*(?P<whole>0*)(?:\.(?P<decimals>0*)#*)?(?P<percent> ?%)?")
_ID_PATTERN = re.compile(r'(?:"[^"]*"|\\.|[0 -])+')
_ID_PART = re.compile(r'"([^"]*)"|\\(.)|(.)')


def shown(value: object, number_format: str) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        # Excel keeps 15 digits. Any beyond them are binary noise.
        number = Decimal(value if isinstance(value, int) else f"{value:.15g}")
        return _number(number, number_format.split(";")[0])
    if isinstance(value, datetime.datetime) and "h" not in number_format.lower():
        return str(value).removesuffix(" 00:00:00")
    return str(value)


def _number(number: Decimal, number_format: str) -> str:
    if match := _NUMBER.fullmatch(number_format):
        percent = match["percent"] or ""
        whole, _, decimals = f"{abs(number) * (100 if percent else 1):f}".partition(".")
        decimals = decimals.rstrip("0").ljust(len(match["decimals"] or ""), "0")
        digits = f"{whole.zfill(len(match['whole']))}.{decimals}".removesuffix(".")
        return f"{'-' if number < 0 else ''}{digits}{percent}"
    plain = f"{number:f}"
    if plain.isdigit() and _ID_PATTERN.fullmatch(number_format):
        return _as_id(plain, number_format)
    return plain


def _as_id(digits: str, pattern: str) -> str:
    """Fill a pattern such as `"S"000-00`."""
    parts = _ID_PART.findall(pattern)
    places = sum(part[2] == "0" for part in parts)
    if len(digits) > places:
        return digits
    remaining = iter(digits.zfill(places))
    return "".join(next(remaining) if part[2] == "0" else "".join(part) for part in parts)
