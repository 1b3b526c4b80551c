"""Run the HTTP application in one process or several."""

import os
import signal
import socket
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from kbqa import KnowledgeBase
from kbqa.errors import InputError, KbqaError
from kbqa_api.server.app import create_app
from kbqa_api.terminal import notify

# An access log would record the text of every question sent by GET.
_UVICORN: dict[str, Any] = {"log_level": "warning", "access_log": False, "timeout_graceful_shutdown": 10}


def serve(location: str | Path, model: Path | None, host: str, port: int, workers: int = 1) -> None:
    """Serve until Ctrl-C or SIGTERM."""
    # uvicorn raises the signal again once it has shut down. As an exception, it lets callers clean up.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with KnowledgeBase(location, model) as kb:
        # Done here even for several workers, so that a missing graph or model is one clear error.
        _prepare(kb)
        with _listen(host, port) as listener, suppress(KeyboardInterrupt):
            _announce(listener)
            if workers == 1:
                uvicorn.Server(uvicorn.Config(create_app(kb), **_UVICORN)).run([listener])
            else:
                _run_workers(location, model, listener, workers)


def _prepare(kb: KnowledgeBase) -> KnowledgeBase:
    kb.info()
    kb.warm_up()
    return kb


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
    notify(f'Serving on {url} (Ctrl-C stops). Ask with:\n  curl {url}/v1/ask -d \'{{"question": "..."}}\'')


def _run_workers(location: str | Path, model: Path | None, listener: socket.socket, workers: int) -> None:
    config = uvicorn.Config(partial(_worker_app, location, model), factory=True, workers=workers, **_UVICORN)
    supervisor = Multiprocess(config, sockets=[listener])
    supervisor.run()
    if any(process.exitcode == STARTUP_FAILURE for process in supervisor.processes):
        raise KbqaError("A worker could not start, so the server stopped.")


def _worker_app(location: str | Path, model: Path | None) -> FastAPI:
    try:
        return create_app(_prepare(KnowledgeBase(location, model)))
    except KbqaError as error:
        notify(f"Error: {error}")
        # Any other status would have uvicorn start this worker again and again.
        raise SystemExit(STARTUP_FAILURE) from error
