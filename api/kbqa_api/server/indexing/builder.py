"""The process that builds. It reads the location and the parts to build, and prints why any one failed."""

import json
import logging
import os
import sys
import threading

from kbqa import KnowledgeBase
from kbqa.errors import InputError, StoreBusy
from kbqa.exploring.building import BUILDERS
from kbqa_api.collector import collect_seldom
from kbqa_api.server.logs import start_logging
from kbqa_api.server.settings import Settings

FAILED = "The server could not prepare this search. Its log has the cause."
_NICENESS = 10

logger = logging.getLogger("kbqa_api.server.indexing.builder")  # `__name__` is "__main__" here


def main() -> None:
    collect_seldom()
    os.nice(_NICENESS)
    start_logging(Settings())
    location, parts = json.loads(sys.stdin.buffer.readline())
    threading.Thread(target=_leave_with_server, daemon=True).start()
    with KnowledgeBase(location) as kb:
        faults = {part: fault for part in parts if (fault := _build(kb, part))}
    print(json.dumps(faults))


def _build(kb: KnowledgeBase, part: str) -> str | None:
    try:
        BUILDERS[part](kb)
    except StoreBusy:
        pass  # a long load is running, after which it is due again
    except InputError as error:
        return str(error)
    except Exception:
        logger.exception("The %s could not be built.", part)
        return FAILED
    return None


def _leave_with_server() -> None:
    """The pipe closes when the server stops, and also when it is killed. A store outlives any crash."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    main()
