"""Requests to the cluster, and its failures as kbqa's errors.

The client's own methods refuse OpenSearch. Its transport, with plain content types, serves both.
"""

import json
import time
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from elastic_transport import NodeConfig, TlsError, Transport, TransportError

from kbqa.errors import StoreError, StoreUnavailable
from kbqa.store.elastic.settings import Address, ClusterSettings

Json = dict[str, Any]
_Result = TypeVar("_Result")

PAGE = 10_000
"""The most hits that a search may ask for."""
_SEARCHES_A_REQUEST = 100
_HITS_A_REQUEST = 10 * PAGE
_CONNECTIONS = 64
_WRITE_TIMEOUT = 120.0
_READ_PAUSES = (0.1,)
"""A search that meets a dying node succeeds on another copy a moment later."""
WRITE_PAUSES = (0.1, 0.3, 1.0, 2.0, 4.0, 8.0, 15.0)

to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Cluster:
    def __init__(self, address: Address, settings: ClusterSettings) -> None:
        self.name, self.shown, self.settings = address.name, address.shown, settings
        self._headers = {"accept": "application/json"}
        if address.authorization:
            self._headers["authorization"] = address.authorization.get_secret_value()
        ca_certs = str(settings.ca_certs) if settings.ca_certs else None
        try:
            nodes = [
                NodeConfig(*host, connections_per_node=_CONNECTIONS, ca_certs=ca_certs)
                for host in address.hosts
            ]
            self._transport = Transport(nodes, max_retries=len(nodes), retry_on_status=(), meta_header=False)
        except (ValueError, OSError):
            raise StoreError("KBQA_ES_CA_CERTS needs an https URL, and a file of PEM certificates.") from None

    def close(self) -> None:
        self._transport.close()

    def call(
        self,
        method: str,
        path: str,
        body: Json | str | None = None,
        allow: Container[int] = (),
        is_slow: bool = False,
    ) -> Json:
        """A text body is lines of JSON. The reply to an allowed failure has a `_status`."""
        content_type = "application/x-ndjson" if isinstance(body, str) else "application/json"
        try:
            meta, reply = self._transport.perform_request(
                method,
                path,
                body=body,
                headers={**self._headers, "content-type": content_type},
                request_timeout=max(self.settings.timeout, _WRITE_TIMEOUT * is_slow),
            )
        except TlsError:
            raise self.unavailable(
                "its TLS certificate or handshake was refused; see KBQA_ES_CA_CERTS"
            ) from None
        except TransportError as error:
            raise self.unavailable(type(error).__name__) from None
        is_json = isinstance(reply, dict)
        if meta.status >= 300 and not (is_json and meta.status in allow):
            raise self.failure(meta.status, reply.get("error") if is_json else None)
        if not is_json:
            raise self.unavailable("its reply is not JSON")
        return {**reply, "_status": meta.status}

    def search(self, index: str, bodies: Sequence[Json], is_patient: bool = False) -> list[Json]:
        """The `hits` of each search, in one round trip unless they are many. Each heard from every shard."""

        def attempt(some: list[Json]) -> list[Json]:
            lines = "".join(f"{{}}\n{to_json(body)}\n" for body in some)
            replies = self.call("POST", f"/{index}/_msearch", lines)["responses"]
            return [self._whole(reply)["hits"] for reply in replies]

        pauses = WRITE_PAUSES if is_patient else _READ_PAUSES
        return [hits for some in _requests(bodies) for hits in patiently(partial(attempt, some), pauses)]

    def scan(self, index: str, body: Json) -> Iterator[Json]:
        """Every hit of a search whose sort has no ties."""
        body = {**body, "size": PAGE, "track_total_hits": False}
        while True:
            hits = self.search(index, [body])[0]["hits"]
            yield from hits
            if len(hits) < PAGE:
                return
            body["search_after"] = hits[-1]["sort"]

    def create_index(self, index: str, mappings: Json, **settings: object) -> None:
        replicas = self.settings.replicas
        copies = {"auto_expand_replicas": "0-1"} if replicas is None else {"number_of_replicas": replicas}
        body = {"settings": {**settings, **copies}, "mappings": {"dynamic": False, **mappings}}
        reply = patiently(partial(self.call, "PUT", f"/{index}", body, allow=[400], is_slow=True))
        # It may exist through an attempt whose reply was lost.
        if reply["_status"] == 400 and error_type(reply.get("error")) != "resource_already_exists_exception":
            raise self.failure(400, reply.get("error"))

    def refresh(self, index: str) -> None:
        """Make all that was written searchable, on every live copy."""

        def attempt() -> None:
            if self.call("POST", f"/{index}/_refresh", is_slow=True)["_shards"]["failed"]:
                raise self.unavailable("a shard did not refresh")

        patiently(attempt)

    def failure(self, status: int, error: object) -> StoreError:
        """Only the error's type is told. Its reason may quote a user's name or the words of a question."""
        cause = f"HTTP {status} {error_type(error)}".strip()
        if status in (401, 403):
            return StoreError(
                f"The cluster at {self.shown} refused access ({cause}). Check the user in the URL or "
                f"KBQA_ES_API_KEY, and that it may use the indices {self.name} and {self.name}.*"
            )
        if status in (404, 408, 429) or status >= 500:
            return self.unavailable(cause)
        return StoreError(f"The cluster at {self.shown} refused a request ({cause}). See the cluster's log.")

    def unavailable(self, cause: str) -> StoreUnavailable:
        return StoreUnavailable(
            f"The cluster at {self.shown} is unavailable ({cause}). Check that it is running and healthy, "
            "then try again."
        )

    def _whole(self, reply: Json) -> Json:
        if "error" in reply:
            raise self.failure(reply.get("status", 500), reply["error"])
        shards = reply["_shards"]
        if reply["timed_out"] or shards["failed"] or not 0 < shards["total"] == shards["successful"]:
            raise self.unavailable("not every shard answered")
        return reply


def _requests(bodies: Sequence[Json]) -> Iterator[list[Json]]:
    """The cluster holds all of a request's searches and hits in memory at once."""
    some: list[Json] = []
    for body in bodies:
        if len(some) == _SEARCHES_A_REQUEST or sum(each["size"] for each in (*some, body)) > _HITS_A_REQUEST:
            yield some
            some = []
        some.append(body)
    if some:
        yield some


def patiently(attempt: Callable[[], _Result], pauses: Sequence[float] = ()) -> _Result:
    """Try again after each pause while the cluster is unavailable. By default, for half a minute."""
    for pause in pauses or WRITE_PAUSES:
        with suppress(StoreUnavailable):
            return attempt()
        time.sleep(pause)
    return attempt()


def error_type(error: object) -> str:
    return str(error.get("type", "")) if isinstance(error, dict) else ""
