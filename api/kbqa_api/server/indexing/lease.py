"""Lets one of all workers and replicas build at a time."""

import secrets
import time

from kbqa.store.protocol import Store

_PREFIX = "building-v1/"
_LASTS_SECONDS = 20


class Lease:
    """Each writes its claim and then reads the others, so of two that come together at most one goes on."""

    def __init__(self, store: Store) -> None:
        self._store, self._name = store, _PREFIX + secrets.token_hex(8)

    def take(self) -> bool:
        if self.is_taken():
            return False
        self.renew()
        claims = self._claims()
        for name in (name for name, is_live in claims.items() if not is_live):
            self._store.save_record(name, None)
        is_alone = not any(is_live for name, is_live in claims.items() if name != self._name)
        if not is_alone:
            self.release()
        return is_alone

    def renew(self) -> None:
        self._store.save_record(self._name, str(time.time()))

    def release(self) -> None:
        self._store.save_record(self._name, None)

    def is_taken(self) -> bool:
        return any(self._claims().values())

    def _claims(self) -> dict[str, bool]:
        """Whether each still holds."""
        records = self._store.records(_PREFIX).items()
        return {name: time.time() - float(renewed) < _LASTS_SECONDS for name, renewed in records}
