"""Who may send a request: the Host header and the bearer tokens."""

import hmac
import re
from enum import Enum
from functools import lru_cache

from pydantic import SecretStr
from starlette.exceptions import HTTPException

from kbqa_api.server.settings import Settings, is_loopback

_OPEN_PATHS = frozenset({"/", "/openapi.json", "/health/live", "/health/ready"})
_OPEN_PREFIX = "/page/"
_WRITE_PREFIXES = ("/v1/jobs", "/v1/triples", "/v1/teach", "/v1/define", "/v1/glossary")
_HOST = re.compile(rb"(?:\[([0-9a-f:.]+)\]|([\w.-]+?)\.?)(?::\d*)?")
_CHALLENGE = {"WWW-Authenticate": "Bearer"}


class Need(Enum):
    NOTHING = 0
    READ = 1
    WRITE = 2


def need_of(path: str) -> Need:
    """A path that is not named here is a read, so a new route is guarded without a word."""
    if path.startswith(_WRITE_PREFIXES):
        return Need.WRITE
    return Need.NOTHING if path in _OPEN_PATHS or path.startswith(_OPEN_PREFIX) else Need.READ


class Access:
    def __init__(self, settings: Settings) -> None:
        self._read_token = _encoded(settings.read_token)
        self._write_token = _encoded(settings.write_token)
        self._allowed_hosts = settings.allowed_hosts
        self._listens_on_loopback = is_loopback(settings.host)
        self._is_welcome = lru_cache(maxsize=64)(self._welcomes)

    def check_host(self, header: bytes, arrived_at: str) -> None:
        """A web page can point its own name at 127.0.0.1. The browser then sends that name as the Host."""
        if not self._is_welcome(header, arrived_at):
            raise HTTPException(
                400, "This server does not answer to that Host. Use localhost, or set KBQA_ALLOWED_HOSTS."
            )

    def check_token(self, need: Need, header: bytes) -> None:
        if need is Need.NOTHING or (need is Need.READ and self._read_token is None):
            return
        if need is Need.WRITE and self._write_token is None:
            raise HTTPException(403, "Writing is off. Start the server with KBQA_WRITE_TOKEN set.")
        scheme, _, token = header.partition(b" ")
        token = token.strip() if scheme.lower() == b"bearer" else b""
        if _is_same(token, self._write_token):
            return
        if not _is_same(token, self._read_token):
            detail = f"Send the {need.name.lower()} token in the header `Authorization: Bearer TOKEN`."
            raise HTTPException(401, f"That token is wrong. {detail}" if token else detail, _CHALLENGE)
        if need is Need.WRITE:
            raise HTTPException(401, "That token only reads. Send the write token.", _CHALLENGE)

    def _welcomes(self, header: bytes, arrived_at: str) -> bool:
        if not self._allowed_hosts and not (self._listens_on_loopback and is_loopback(arrived_at)):
            return True
        found = _HOST.fullmatch(header.lower())
        name = (found[1] or found[2]).decode() if found else ""
        # A probe of the machine's own address comes from no other site.
        return is_loopback(name) or name in self._allowed_hosts or name == arrived_at != ""


def _encoded(token: SecretStr | None) -> bytes | None:
    return token.get_secret_value().encode() if token else None


def _is_same(given: bytes, expected: bytes | None) -> bool:
    return expected is not None and hmac.compare_digest(given, expected)
