"""The harder questions that can be offered: each query, and the ways to word it.

A query is in the notation of `kbqa.notation`. The fields of its wordings come from `phrases.py`, and a
wording is left out where one is missing. Offers are not asked first, so a wording belongs here only if it is
answered on nearly any schema. `benchmarks/completing.py` measures that.
"""

LIST = "{type}.where({condition} == {slot})"

FRAMES = {
    "{type}": ("list all {many}", "show all {many}", "which {many} are there"),
    "count({type})": ("how many {many} are there", "what is the number of {many}", "count the {many}"),
    # With a name
    LIST: (
        "which {many} {are_such}",
        "what {many} {are_such}",
        "which {many} does {owner} have",
        "what are the {many} {such}",
        "list the {many} {such}",
        "show the {many} {such}",
    ),
    f"count({LIST})": ("how many {many} {are_such}", "how many {many} does {owner} have"),
    # With a number or a year
    "{type}.where({relation} > {slot})": ("which {many} {are_above}",),
    "{type}.where({relation} < {slot})": ("which {many} {are_below}",),
    "{type}.where({relation} == {slot})": ("which {many} {are_dated}",),
    "count({type}.where({relation} > {slot}))": ("how many {many} {are_above}",),
    "count({type}.where({relation} < {slot}))": ("how many {many} {are_below}",),
    "count({type}.where({relation} == {slot}))": ("how many {many} {are_dated}",),
    # Extremes
    "{type}.top({relation})": ("which {one} has {top}", "{who} has {top}", "what is the {one} with {top}"),
    "{type}.bottom({relation})": (
        "which {one} has {bottom}",
        "{who} has {bottom}",
        "what is the {one} with {bottom}",
    ),
    LIST + ".top({relation})": ("which {one} {one_such} has {top}",),
    # One figure
    "max({type}, {relation})": ("what is the highest {amount} of any {one}",),
    "min({type}, {relation})": ("what is the lowest {amount} of any {one}",),
    "avg({type}, {relation})": ("what is the average {amount} of all {many}",),
    "sum({type}, {relation})": ("what is the {total} of all {many}",),
    f"avg({LIST}, {{relation}})": ("what is the average {amount} of {many} {such}",),
    f"sum({LIST}, {{relation}})": ("what is the {total} of {many} {such}",),
    # Groups
    "{type}.group({group}).select(key, count(it))": (
        "how many {many} are there per {group}",
        "what is the number of {many} by {group}",
        "count the {many} by {group}",
    ),
    "{type}.group({group}).sort(desc(count(it))).limit(1)": ("which {group} has the most {many}",),
    "{type}.group({group}).select(key, avg(it, {relation}))": (
        "what is the average {amount} of {many} by {group}",
    ),
    "{type}.group({group}).select(key, sum(it, {relation}))": ("what is the {total} of {many} by {group}",),
}


def lists_members(query: str) -> bool:
    return query.startswith("{type}") and "{group}" not in query
