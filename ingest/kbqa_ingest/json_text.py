"""Reads JSON within the nesting limit."""

import json
from typing import Any

from kbqa_ingest.options import MAX_NESTING
from kbqa_ingest.reading import NOT_UTF8, OR_FORMAT, Reading

_TOO_DEEP = f"nested more than {MAX_NESTING} deep"


def read_json(reading: Reading, **decoder_options: Any) -> Any:
    """The whole file as one document."""
    content = reading.source.utf8().read()
    try:
        return parse_json(content.decode(), json.JSONDecoder(**decoder_options))
    except UnicodeDecodeError as error:
        raise reading.error(NOT_UTF8 + ".", content.count(b"\n", 0, error.start) + 1) from error
    except json.JSONDecodeError as error:
        raise reading.error(f"not valid JSON: {error.msg}. Mend it" + OR_FORMAT, error.lineno) from error
    except ValueError as error:  # such as a number of thousands of digits
        raise reading.error(f"not valid JSON: {error}.") from error


def parse_json(text: str, decoder: json.JSONDecoder) -> Any:
    try:
        value = decoder.decode(text)
    except RecursionError:
        raise json.JSONDecodeError(_TOO_DEEP, text, 0) from None
    if text.count("{") + text.count("[") > MAX_NESTING and _is_too_deep(value):
        raise json.JSONDecodeError(_TOO_DEEP, text, 0)
    if "\\ud" in text or "\\uD" in text:
        try:
            json.dumps(value, ensure_ascii=False).encode()
        except UnicodeEncodeError:
            raise json.JSONDecodeError("a \\u escape is half of a surrogate pair", text, 0) from None
    return value


def _is_too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_NESTING):
        children = (child for node in level for child in (node.values() if isinstance(node, dict) else node))
        level = [child for child in children if isinstance(child, dict | list)]
    return bool(level)
