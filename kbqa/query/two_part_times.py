"""A time such as 5:22 may be in minutes and seconds, or in hours and minutes. Neither is guessed."""

import re
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

from kbqa.errors import Unanswerable
from kbqa.query.measures import Measures
from kbqa.store.protocol import Relation, Snapshot
from kbqa.values import Value, ValueType
from kbqa.values.units import UNCLEAR_TIME, conversion, counts_hours

_TWO_PARTS = re.compile(r"[0-9]{1,2}:[0-9]{2}")
_HOUR = 3600


def is_unclear(relation: Relation, graph: Snapshot) -> bool:
    """Of a relation that holds times."""
    texts = graph.values([end for _, end in relation.examples]).values()
    times = [text for text in texts if ":" in text]
    return bool(times) and all(map(_TWO_PARTS.fullmatch, times)) and not counts_hours(relation.label)


def bound_for(values: Measures, bound: Measures, text: str) -> Measures:
    """A bound of two parts is read as the values are written, or else in the one way that is among them."""
    if bound.type is not ValueType.TIME or not _TWO_PARTS.fullmatch(text):
        return bound
    if values.unit == UNCLEAR_TIME:
        return replace(bound, unit=UNCLEAR_TIME)
    if not (factor := conversion(values.unit, "s")):
        return bound
    least, most = (
        Fraction(int(each), 10**values.scale) * factor
        for each in (values.integers.min(), values.integers.max())
    )
    as_hours = int(bound.value(0).magnitude)
    if (values.unit == "s" and most < _HOUR) or (as_hours > most and as_hours // 60 >= least):
        return Measures.of(Value(ValueType.NUMBER, Decimal(as_hours // 60), "s"))
    if as_hours // 60 < least:
        return bound
    raise Unanswerable(f'{text} may be in minutes or in hours. Write it with units, as in "4 min 30 s".')


def text_of(seconds: Decimal) -> str:
    """In two parts again, and so right in either reading."""
    larger, smaller = divmod(int(abs(seconds) + 30) // 60, 60)
    return f"{'-' * (seconds < 0)}{larger}:{smaller:02}"
