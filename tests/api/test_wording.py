"""No message that can reach the page names a flag, a command, a setting, a header or a field of JSON."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FOLDERS = (
    "ingest/kbqa_ingest",
    "api/kbqa_api/server",
    "kbqa/exploring",
    "kbqa/errors.py",
    "kbqa/browsing.py",
)
NOT_FOR_THE_PAGE = {
    "endpoints": "the server loads from no URL",
    "runner.py": "for the terminal that starts the server",
    "access.py": "the page words 401 and 403 itself",
    "editing.py": "routes that the page does not call",
    "gerbil.py": "routes that the page does not call",
}
TECHNICAL = re.compile(
    r"(?:^|\s)--[a-z]|`\w.*`|\bcurl\b|KBQA_[A-Z]|Authorization|pip install|in a mapping| /v1/"
)


def modules():
    for folder in (ROOT / each for each in FOLDERS):
        for file in folder.rglob("*.py") if folder.is_dir() else [folder]:
            if NOT_FOR_THE_PAGE.keys().isdisjoint(file.relative_to(ROOT).parts):
                yield file, ast.parse(file.read_text("utf-8"))


def is_call(node, name):
    return isinstance(node, ast.Call) and getattr(node.func, "id", None) == name


def texts(node):
    """Less the docstrings, the descriptions for OpenAPI, and what `either` keeps for a terminal."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    if not is_docstring and getattr(node, "arg", None) != "description":
        for child in node.args[1:] if is_call(node, "either") else ast.iter_child_nodes(node):
            yield from texts(child)


def flags_in_messages():
    calls = (node for _, tree in modules() for node in ast.walk(tree) if is_call(node, "flag"))
    return {call.args[0].value.replace("-", "_") for call in calls if isinstance(call.args[0], ast.Constant)}


def test_what_is_only_for_a_terminal_is_marked_so():
    found = [
        (file.name, text.value)
        for file, tree in modules()
        for text in texts(tree)
        if TECHNICAL.search(text.value)
    ]
    assert found == []


@pytest.mark.parametrize(
    ("source", "count"),
    [('raise InputError(f"{name}: pass --force.")', 1), ('either("Run `kbqa index`.", "Wait.")', 0)],
)
def test_the_search_finds_a_bare_flag(source, count):
    assert sum(TECHNICAL.search(text.value) is not None for text in texts(ast.parse(source))) == count
