"""One turn as the only writer.

The lock only spares writers from working in vain. What makes a write safe is that each turn starts by
rewriting the manifest, so a writer that has lost the lock can no longer publish, whatever the clocks say.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread

from kbqa.errors import StoreBusy, StoreError
from kbqa.store.elastic.control import Control, Stamp
from kbqa.store.elastic.manifest import MANIFEST, State, read_manifest

_LOCK = "lock"
_POLL_SECONDS = 0.1
_RENEWALS_PER_LEASE = 4


class Turn:
    def __init__(self, control: Control) -> None:
        self._control = control
        self._manifest, self._stamp = read_manifest(control)
        self.number = self._manifest.turn + 1
        self._save(turn=self.number)

    @property
    def state(self) -> State | None:
        return self._manifest.state

    def claim_revision(self) -> int:
        """A number that no other writer has had or will have."""
        self._save(claimed=self._manifest.claimed + 1)
        return self._manifest.claimed

    def confirm(self) -> None:
        """Raises unless the turn is still this writer's."""
        if read_manifest(self._control)[0].turn != self.number:
            raise self._lost()

    def renew(self) -> None:
        """Raises unless `state` is the published one. A publication that was cut off can no longer land."""
        self._save()

    def publish(self, state: State) -> None:
        self.confirm()
        if old := self.state:
            past = {"state": old.model_dump(), "expires": time.time() + old.grace_seconds}
            self._control.put(old.past_id, {"type": "past", "name": old.past_id, **past})
        self._save(state=state)

    def _save(self, **changes: object) -> None:
        manifest = self._manifest.model_copy(update=changes)
        if (stamp := self._control.swap(MANIFEST, manifest.model_dump(), self._stamp)) is None:
            raise self._lost()
        self._manifest, self._stamp = manifest, stamp

    def _lost(self) -> StoreBusy:
        return StoreBusy(
            f"Another writer has taken over the knowledge base at {self._control.cluster.shown}, "
            "since this one's lock had expired. Try again when it has finished."
        )


class _Lease:
    def __init__(self, control: Control) -> None:
        self._control = control
        self._seconds = control.cluster.settings.lock_seconds
        self._stamp: Stamp | None = None
        self.done = Event()

    def take(self) -> bool:
        held = self._control.get(_LOCK)
        if held and held.source["expires"] > time.time():
            return False
        self._stamp = held.stamp if held else None
        return self._extend(self._seconds)

    def keep(self) -> None:
        """Renew until done, and then release."""
        with suppress(StoreError):
            while not self.done.wait(self._seconds / _RENEWALS_PER_LEASE):
                if not self._extend(self._seconds):
                    return
            self._extend(0)

    def _extend(self, seconds: float) -> bool:
        self._stamp = self._control.swap(_LOCK, {"expires": seconds and time.time() + seconds}, self._stamp)
        return self._stamp is not None


@contextmanager
def locked(control: Control, patience: float) -> Iterator[None]:
    lease, deadline = _Lease(control), time.monotonic() + patience
    while not lease.take():
        if time.monotonic() >= deadline:
            raise StoreBusy(
                f"The knowledge base at {control.cluster.shown} is busy: another write is running. "
                "Try again when it has finished."
            )
        time.sleep(_POLL_SECONDS)
    keeper = Thread(target=lease.keep, daemon=True)
    keeper.start()
    try:
        yield
    finally:
        lease.done.set()
        keeper.join(control.cluster.settings.timeout)  # a lock that is not released expires
