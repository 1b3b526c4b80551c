"""The steps of a composed question's query, on one set of things."""

from enum import IntEnum


class Move(IntEnum):
    """Those from STOP on end a query."""

    WITH = 1
    WITHOUT = 2
    TYPE = 3
    AMONG = 4
    HAS = 5
    LACKS = 6
    GO = 7
    BACK = 8
    OTHERS = 9
    ABOVE = 10
    BELOW = 11
    ATLEAST = 12
    ATMOST = 13
    HIGHEST = 14
    LOWEST = 15
    MOST = 16
    FEWEST = 17
    STOP = 18
    COUNT = 19
    SUM = 20
    MEAN = 21
    IS = 22
    ANY = 23
    UNSUPPORTED = 24


COMPARING = (Move.ABOVE, Move.BELOW, Move.ATLEAST, Move.ATMOST)
