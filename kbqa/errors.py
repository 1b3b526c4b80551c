"""Errors that a user can mend. Each message names the cause and the mend."""

from kbqa.messages import either


class KbqaError(Exception):
    """The fronts show these without a traceback."""


class InputError(KbqaError):
    """A file, option or argument cannot be used as given."""


class QuestionError(InputError):
    """A question, or an option sent with it, cannot be used as given."""


class BadContext(QuestionError):
    """A context is cut off, or is none of kbqa's. The question can be asked again without it."""


class Unanswerable(Exception):
    """A query has no answer that is surely right. The message is the reason for declining."""


class StoreError(KbqaError):
    """The knowledge base is missing, foreign, too new, damaged, busy or cannot be written."""


class StoreUnavailable(StoreError):
    """The cluster cannot be reached, or cannot answer in full. The same call may succeed later."""


class StoreBusy(StoreError):
    """Another writer holds the lock."""


class ModelError(KbqaError):
    """The model is missing, damaged or too new."""


class MissingExtraError(KbqaError):
    """An optional part of kbqa is not installed."""

    def __init__(self, purpose: str, extra: str) -> None:
        super().__init__(
            either(
                f'{purpose} needs the {extra} extra. In a kbqa checkout, run: pip install ".[{extra}]"',
                f"{purpose} is not installed on this server. Ask whoever runs it to add the {extra} extra.",
            )
        )
