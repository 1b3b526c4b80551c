"""The log: one JSON object a line, on standard error."""

import json
import logging
import re
import sys
import threading
import time
import traceback
from collections import deque
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from kbqa_api.server.settings import Settings

_CREDENTIALS = re.compile(r"(?<=://)[^\s/]*@")
_MAX_WAITING_LINES = 10_000
_FLUSH_SECONDS = 0.1


def start_logging(settings: Settings) -> None:
    handler = _Unblocking()
    handler.setFormatter(JsonLines(settings.log_questions))
    # Other libraries' lower levels tell of URLs and bodies.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    # In an outage it warns of each request, with a traceback.
    logging.getLogger("elastic_transport").setLevel(logging.ERROR)
    logging.getLogger("kbqa_api").setLevel(settings.log_level.upper())
    handler.setLevel(settings.log_level.upper())


def fields(**values: object) -> dict[str, object]:
    """The `extra` of a log call, which puts these values into its line."""
    return {"fields": values}


class JsonLines(logging.Formatter):
    def __init__(self, shows_questions: bool) -> None:
        super().__init__()
        self._shows_questions = shows_questions

    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "process": record.process,
            "event": without_credentials(record.getMessage().strip()),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            line["error"] = type(error).__name__
            line["traceback"] = "".join(traceback.format_tb(error.__traceback__))
            if self._shows_questions:  # the message of an unforeseen error can quote any input
                line["message"] = without_credentials(str(error))
        return json.dumps(line)


def without_credentials(text: str) -> str:
    return _CREDENTIALS.sub("", text)


class _Unblocking(logging.Handler):
    """Writes from a thread of its own, so that a reader who stalls loses lines and stops no request."""

    def __init__(self) -> None:
        super().__init__()
        self._waiting: deque[logging.LogRecord] = deque(maxlen=_MAX_WAITING_LINES)
        self._writing = threading.Lock()
        threading.Thread(target=self._keep_flushing, daemon=True).start()

    def emit(self, record: logging.LogRecord) -> None:
        self._waiting.append(record)

    def flush(self) -> None:
        with self._writing, suppress(OSError, ValueError):
            # Line by line, since a pipe may mix the longer writes of several workers.
            for line in [self.format(self._waiting.popleft()) for _ in range(len(self._waiting))]:
                sys.stderr.write(line + "\n")

    def _keep_flushing(self) -> None:
        while True:
            time.sleep(_FLUSH_SECONDS)
            self.flush()
