"""A proxy before a test's server that holds requests back, or loses them, for as long as the test says."""

from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread


class Proxy(ThreadingHTTPServer):
    def __init__(self, server):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.upstream, self.base_url = server, f"http://127.0.0.1:{self.server_port}"
        self.is_offline = False
        self.replies_to_lose = []
        """Methods. The server gets such a request, and the browser gets status 502."""
        self.holds = {}

    @contextmanager
    def holding(self, method):
        """At the end the requests go on, and one at least is answered."""
        released, answered = self.holds[method] = Event(), Event()
        try:
            yield
        finally:
            released.set()
        assert answered.wait(30)

    def handle_error(self, *_):
        """The browser may have gone."""


class _Handler(BaseHTTPRequestHandler):
    def forward(self):
        proxy, body = self.server, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if proxy.is_offline:
            return
        released, answered = proxy.holds.get(self.command, (None, Event()))
        if released:
            released.wait()
        headers = {"Authorization": self.headers.get("Authorization", "")}
        reply = proxy.upstream.request(self.command, self.path, content=body, headers=headers)
        answered.set()
        if self.command in proxy.replies_to_lose:
            proxy.replies_to_lose.remove(self.command)
            self.send_error(502)
            return
        self.send_response(reply.status_code)
        self.send_header("Content-Type", reply.headers.get("Content-Type", "text/plain"))
        self.end_headers()
        self.wfile.write(reply.content)

    do_GET = do_POST = do_PUT = do_DELETE = forward

    def log_message(self, *_):
        pass


@contextmanager
def proxy_before(server):
    with Proxy(server) as proxy:
        Thread(target=proxy.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
