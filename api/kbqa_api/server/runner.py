"""Run the HTTP application in one process or several."""

import os
import signal
import socket
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import uvicorn
from fastapi import FastAPI
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from kbqa import KnowledgeBase
from kbqa.errors import InputError, KbqaError, StoreError, StoreUnavailable
from kbqa.limits import DEFAULT_PROCESSES
from kbqa.models.model import load_model
from kbqa_api.server.app import create_app
from kbqa_api.server.heads import LimitedHeads
from kbqa_api.server.logs import start_logging
from kbqa_api.server.monitoring import SHARED_FOLDER
from kbqa_api.server.settings import Settings, is_loopback
from kbqa_api.terminal import notify

_UVICORN: dict[str, Any] = {
    "http": LimitedHeads,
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
    start_logging(settings)
    processes = settings.batch_processes or max(DEFAULT_PROCESSES // workers, 1)
    open_kb = partial(KnowledgeBase, location, model, processes)
    with open_kb() as kb, suppress(KeyboardInterrupt):
        # Done here even for several workers, so that a missing graph or model is one clear error.
        if fault := _warm_up(kb, model, settings):
            notify(f"Questions get status 503 until there is a graph to read. {fault}")
        with _listen(settings.host, port) as listener:
            _announce(listener)
            if workers == 1:
                uvicorn.Server(uvicorn.Config(create_app(kb, settings), **_UVICORN)).run([listener])
            else:
                _run_workers(partial(_worker_app, open_kb, model, settings), listener, workers)


def _warm_up(kb: KnowledgeBase, model: Path | None, settings: Settings) -> StoreError | None:
    """A graph is waited for if its cluster is down, or if an upload can bring it."""
    try:
        kb.warm_up(settings.warm_relations)
    except StoreError as error:
        if not isinstance(error, StoreUnavailable):
            if not settings.write_token:
                raise
            kb.store.save_record("probe", None)  # raises where an upload would be refused too
        load_model(model)
        return error
    return None


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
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


def _run_workers(make_app: partial[FastAPI], listener: socket.socket, workers: int) -> None:
    config = uvicorn.Config(make_app, factory=True, workers=workers, **_UVICORN)
    with TemporaryDirectory(prefix="kbqa-metrics-") as folder:
        os.environ[SHARED_FOLDER] = folder
        supervisor = Multiprocess(config, sockets=[listener])
        supervisor.run()
    if any(process.exitcode == STARTUP_FAILURE for process in supervisor.processes):
        raise KbqaError("A worker could not start, so the server stopped.")


def _worker_app(open_kb: partial[KnowledgeBase], model: Path | None, settings: Settings) -> FastAPI:
    start_logging(settings)
    try:
        kb = open_kb()
        _warm_up(kb, model, settings)
        return create_app(kb, settings)
    except KbqaError as error:
        notify(f"Error: {error}")
        # Any other status would have uvicorn start this worker again and again.
        raise SystemExit(STARTUP_FAILURE) from error
