"""Run the HTTP application in one process or several."""

import os
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import Any

import uvicorn
from fastapi import FastAPI
from uvicorn.config import STARTUP_FAILURE

from kbqa import KnowledgeBase
from kbqa.errors import InputError, KbqaError, StoreError, StoreUnavailable
from kbqa.limits import DEFAULT_PROCESSES
from kbqa.models.model import load_model
from kbqa_api.server.app import create_app
from kbqa_api.server.connections import Connection, Waiting, within_file_limit
from kbqa_api.server.heap import share_one_arena
from kbqa_api.server.logs import start_logging
from kbqa_api.server.monitoring import SHARED_FOLDER
from kbqa_api.server.settings import Settings, is_loopback
from kbqa_api.server.workers import Supervisor, leave_with_supervisor
from kbqa_api.terminal import notify

_BACKLOG = 2048
_UVICORN: dict[str, Any] = {
    "log_config": None,
    "access_log": False,  # it would record the text of every question sent by GET
    "server_header": False,
    "ws": "none",
    "timeout_graceful_shutdown": 10,
    "timeout_worker_healthcheck": 30,  # a worker that starts on a busy machine is slow, not dead
}


def settings_for(host: str, public: bool) -> Settings:
    """Raises InputError unless the graph may be served at this address."""
    settings = Settings.from_environment()
    if not (is_loopback(host) or settings.read_token or public):
        raise InputError(
            f"With --host {host}, other machines could read the whole graph. "
            "Set KBQA_READ_TOKEN or, if anyone may read it, pass --public or set KBQA_PUBLIC=1."
        )
    return settings.model_copy(update={"host": host})


def serve(location: str, model: Path | None, settings: Settings, port: int, workers: int = 1) -> None:
    """Serve until Ctrl-C or SIGTERM."""
    # uvicorn raises the signal again once it has shut down. As an exception, it lets callers clean up.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    share_one_arena()
    start_logging(settings)
    settings = within_file_limit(settings)
    processes = settings.batch_processes or max(DEFAULT_PROCESSES // workers, 1)
    open_kb = partial(KnowledgeBase, location, model, processes)
    with open_kb() as kb, suppress(KeyboardInterrupt):
        # Done here even for several workers, so that a missing graph or model is one clear error.
        if fault := _warm_up(kb, model, settings, settings.warm_relations if workers == 1 else 1):
            notify(f"Questions get status 503 until there is a graph to read. {fault}")
        with _listeners(settings.host, port, workers) as listeners:
            _announce(listeners[0])
            if workers == 1:
                uvicorn.Server(_config(create_app(kb, settings), settings)).run(listeners)
            else:
                make_app = partial(_worker_app, open_kb, model, settings)
                _run_workers(_config(make_app, settings, factory=True, workers=workers), listeners)


def _config(app: Any, settings: Settings, **options: Any) -> uvicorn.Config:
    options["http"] = partial(Connection, settings, Waiting(settings))
    return uvicorn.Config(app, **_UVICORN, **options)


def _warm_up(kb: KnowledgeBase, model: Path | None, settings: Settings, relations: int) -> StoreError | None:
    """A graph is waited for if its cluster is down, or if an upload can bring it."""
    try:
        kb.warm_up(relations)
    except StoreError as error:
        if not isinstance(error, StoreUnavailable):
            if not settings.write_token:
                raise
            kb.store.save_record("probe", None)  # raises where an upload would be refused too
        load_model(model)
        return error
    return None


@contextmanager
def _listeners(host: str, port: int, count: int) -> Iterator[list[socket.socket]]:
    """Only Linux spreads a port's connections over several listeners."""
    with ExitStack() as stack:
        # Unshared at first, so that a port that another server shares is refused too.
        first = stack.enter_context(_listen(host, port))
        if count == 1 or sys.platform != "linux":
            yield [first] * count
            return
        port = first.getsockname()[1]
        first.close()
        yield [stack.enter_context(_listen(host, port, is_shared=True)) for _ in range(count)]


def _listen(host: str, port: int, is_shared: bool = False) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG, reuse_port=is_shared)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "unknown host"
        raise InputError(
            f"Cannot listen on {host}:{port}: {cause}. Choose another --port or --host."
        ) from error
    # Connections inherit this. Without it, a reply's body can wait 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _announce(listener: socket.socket) -> None:
    host, port = listener.getsockname()[:2]
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    notify(
        f"Serving on {url} (Ctrl-C stops). Open it in a browser, or ask with:\n"
        f'  curl {url}/v1/ask -d \'{{"question": "..."}}\''
    )


def _run_workers(config: uvicorn.Config, listeners: list[socket.socket]) -> None:
    with TemporaryDirectory(prefix="kbqa-metrics-") as folder:
        os.environ[SHARED_FOLDER] = folder
        supervisor = Supervisor(config, listeners)
        supervisor.run()
    if any(process.exitcode == STARTUP_FAILURE for process in supervisor.processes):
        raise KbqaError("A worker could not start, so the server stopped.")


def _worker_app(open_kb: partial[KnowledgeBase], model: Path | None, settings: Settings) -> FastAPI:
    share_one_arena()
    start_logging(settings)
    leave_with_supervisor(is_serving := Event())
    try:
        kb = open_kb()
        _warm_up(kb, model, settings, settings.warm_relations)
        is_serving.set()
        return create_app(kb, settings)
    except KbqaError as error:
        notify(f"Error: {error}")
        # Any other status would have uvicorn start this worker again and again.
        raise SystemExit(STARTUP_FAILURE) from error
