"""Numbers as people write them."""

import math


def read_number(value: object) -> float:
    """Read 0.05, 0,05 or 5% as 0.05. What is no number is NaN, which fails any check of range."""
    text = str(value).strip()
    try:
        return float(text.removesuffix("%").replace(",", ".")) / (100 if "%" in text else 1)
    except ValueError:
        return math.nan


def counted(number: int, noun: str) -> str:
    """Return a number with its noun, as in "1 claim" and "1,200 categories"."""
    return f"{number:,} {noun if number == 1 else plural(noun)}"


def plural(noun: str) -> str:
    if noun.endswith(("ty", "ry")):
        return f"{noun[:-1]}ies"
    return noun if noun.endswith("s") else f"{noun}s"
