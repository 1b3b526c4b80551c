"""A limit on a request's URL, headers and trailers, which uvicorn's fast parser would collect without end."""

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEAD_BYTES = 1_000_000
"""Well above one read from a socket, which may also hold the end of the request before."""


class LimitedHeads(HttpToolsProtocol):
    _held_bytes = 0
    """Received since the parser last handed something over."""

    def on_message_begin(self) -> None:
        self._held_bytes = 0
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._held_bytes = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._held_bytes = 0
        super().on_body(body)

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        self._held_bytes += len(data)
        if self._held_bytes > MAX_HEAD_BYTES and not self.transport.is_closing():
            self.send_400_response(f"The URL and headers are longer than {MAX_HEAD_BYTES:,} bytes.")
