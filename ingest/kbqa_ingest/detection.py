"""Tells a file's syntax from its first bytes and its suffix."""

import json
import re

from kbqa.messages import either, flag
from kbqa_ingest.formats import SQLITE_MAGIC, SYNTAX_OF
from kbqa_ingest.reading import OR_FORMAT, Reading
from kbqa_ingest.sources import data_suffix

_HEAD_BYTES = 2**16
_MAGIC = {b"PAR1": "parquet", b"PK\x03\x04": "xlsx"}
_UNSUPPORTED = {
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Office file. Save it as xlsx or CSV",
    rb"%PDF-": "a PDF document. Load the data that it was made from",
    rb"(?s:.{257})ustar[\x00 ]": "a tar archive. Unpack it and load " + either("the folder", "its files"),
    rb"version https://git-lfs": "a Git LFS pointer, not the data. "
    + either("Run git lfs pull", "Download the file itself"),
}
_HTML = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?(?><!--.*?-->\s*)*<(?:!doctype\s+html|html)[\s>]", re.I | re.S)
_XML = re.compile(r"\s*(?:<\?xml|<!--|<!DOCTYPE|<[\w:]+\s+[\w:]+\s*=)")
_GRAPHML = re.compile(
    r"\s*(?><\?.*?\?>\s*|<!--.*?-->\s*|<!DOCTYPE[^>\[]*(?:\[.*?\])?>\s*)*<(?:\w+:)?graphml\b", re.S
)
_JSON_LD_KEY = re.compile(r'"@(?:context|graph|id)"\s*:')
_IRI_KEY = re.compile(r"https?://|urn:")
_DIRECTIVE = re.compile(r"^\s*(?:@prefix|@base|(?i:prefix\s+\S*:|base)\s*<)", re.M)
_GRAPH_BLOCK = re.compile(r"^[^\"'#\n]*\{", re.M)
_NODE = r"(?:<[^<>]*>|_:\S+)"
_TERM = rf'(?:{_NODE}|".*"\S*|[^\s<"]\S*)'
_TRIPLE = re.compile(rf"\s*{_NODE}\s*<[^<>]*>\s*{_TERM}\s*\.\s*(?:#.*)?")
_QUAD = re.compile(rf"\s*{_NODE}\s*<[^<>]*>\s*{_TERM}\s+{_NODE}\s*\.\s*(?:#.*)?")
_TURTLE_LIST = re.compile(rf"^\s*{_NODE} .*[;,\[]\s*$", re.M)


def detect_syntax(reading: Reading) -> str:
    """One of `formats.SYNTAX_SUFFIXES`. Raises InputError for a file that is plainly no data."""
    chosen = SYNTAX_OF.get(reading.options.format or "")
    content = reading.source.binary().read(_HEAD_BYTES)
    if not content:
        raise reading.error("the file is empty. Check the download or export that made it.")
    if content.startswith(SQLITE_MAGIC):
        return "sqlite"
    for pattern, what in _UNSUPPORTED.items():
        if re.match(pattern, content):
            raise reading.error("this is " + what + ".")
    if content[:4] in _MAGIC:
        return chosen or _MAGIC[content[:4]]
    suffix = data_suffix(reading.source.name)
    if (chosen or SYNTAX_OF.get(suffix)) == "sqlite":
        raise reading.error("this is not a SQLite database, or it is encrypted. Check it" + OR_FORMAT)
    head = reading.source.utf8().read(_HEAD_BYTES).decode(errors="replace")
    if _HTML.match(head):
        raise reading.error("this is an HTML page, perhaps from a failed download. Download the data again.")
    if 4 * head[:400].count("\0") > len(head[:400]) and chosen not in ("parquet", "xlsx"):
        raise reading.error(
            "this is not UTF-8 text. If it is UTF-16, use " + flag("encoding", "utf-16") + "."
        )
    syntax = chosen or _guess(suffix, head)
    return "ndjsonld" if syntax == "jsonl" and not reading.options.format and _is_json_ld(head) else syntax


def _guess(suffix: str, head: str) -> str:
    by_suffix = SYNTAX_OF.get(suffix)
    if by_suffix == "jsonld" and _json_syntax(head) == "jsonl":
        return "ndjsonld"
    if by_suffix == "json" or (by_suffix == "jsonl" and head.startswith(("[\n", "[\r", "{\n", "{\r"))):
        return _json_syntax(head)
    if _GRAPHML.match(head):
        return "graphml"
    # These suffixes are in use for several syntaxes.
    if by_suffix and suffix not in ("tsv", "rdf", "owl"):
        return by_suffix
    if re.match(r'\s*(?:\{\s*["}]|\[\s*[\[{"])', head):
        return _json_syntax(head)
    if _XML.match(head):
        return "rdfxml"
    return _rdf_text_syntax(head) or by_suffix or "csv"


def _json_syntax(head: str) -> str:
    first, _, rest = head.strip().partition("\n")
    if first.rstrip().endswith(("}", "]")) and rest.lstrip().startswith(("{", "[")):
        return "jsonl"
    return "jsonld" if _JSON_LD_KEY.search(head) else "json"


def _is_json_ld(lines: str) -> bool:
    """Whether the first sound line is JSON-LD. A record may merely hold some, or have an "@id" column."""
    for line in lines.split("\n"):
        try:
            value = json.loads(line)
        except (ValueError, RecursionError):
            continue
        node = value[0] if isinstance(value, list) and value else value
        keys = node if isinstance(node, dict) else {}
        is_expanded = ("@id" in keys or "@type" in keys) and any(map(_IRI_KEY.match, keys))
        return "@context" in keys or "@graph" in keys or is_expanded
    return _JSON_LD_KEY.search(lines) is not None  # one line is longer than the head


def _rdf_text_syntax(head: str) -> str | None:
    if _DIRECTIVE.search(head):
        return "trig" if _GRAPH_BLOCK.search(head) else "turtle"
    lines = [line for line in head.split("\n")[:200] if line.strip() and not line.lstrip().startswith("#")]
    quads = sum(_QUAD.fullmatch(line) is not None for line in lines)
    triples = sum(_TRIPLE.fullmatch(line) is not None for line in lines)
    if lines and 2 * (quads + triples) >= len(lines) and not _TURTLE_LIST.search(head):
        return "nquads" if quads else "ntriples"
    return "turtle" if _TURTLE_LIST.search(head) else None
