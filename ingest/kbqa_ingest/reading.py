"""The state that a reader shares with the load while it reads one file."""

from collections.abc import Callable

from kbqa.errors import InputError
from kbqa.messages import about, flag, joined
from kbqa_ingest.options import ReadOptions
from kbqa_ingest.rejects import Rejects
from kbqa_ingest.report import FileReport, ReadReport
from kbqa_ingest.sources import STANDARD_INPUT_NAME, Source

NOT_UTF8 = "not UTF-8; name the encoding, such as " + flag("encoding", "cp1252")
OR_FORMAT = ", or use " + flag("format") + "."
OR_FORCE = ", or use " + flag("force") + "."
REPLACE_OR_APPEND = (
    "Load all your files with " + flag("replace") + ", or use " + flag("append") + " if this is other data."
)
_HOPELESS_REJECTS = 100_000
_TOLERATED_SHARE = 0.01
_PROBLEMS_SHOWN = 50


def raise_problems(problems: list[str]) -> None:
    """All at once, a line each."""
    if lines := list(dict.fromkeys(problems)):
        heading = [f"There are {len(lines):,} problems, and nothing was changed."] if lines[1:] else []
        raise InputError(joined("\n", heading + lines[:_PROBLEMS_SHOWN]))


class Reading:
    def __init__(self, source: Source, options: ReadOptions, whole: ReadReport, rejects: Rejects) -> None:
        self.source = source
        self.options = options
        self.report = FileReport(file=source.name)
        self.lines = 0
        """Lines or records met so far, rejected ones included."""
        self.is_unnamed = source.name == STANDARD_INPUT_NAME
        """Whether the next source of its name may be just anything."""
        self.version: str | None = None
        """A hash of the source, if the ids of some of its nodes depend on that."""
        self.merged_headers: dict[str | None, set[str]] = {}
        """By a sheet's title, the columns that format 1 made of the lists that are now tables."""
        self.filled_headers: list[str] = []
        """The columns whose labels are filled down, outermost first. Format 1 left the cells empty."""
        self.unterminated_line: int | None = None
        """The number of the last line, if no line break follows it."""
        self.ends_in_quote = False
        """Whether a quoted cell, which may span lines, is still open at the end."""
        self.row_as_written: Callable[[int], str] | None = None
        """In a text file, gives the row that starts at a line of the block that is being read."""
        self._whole = whole
        self._rejects = rejects
        self._first_reject = ""
        self._last_rejected_line = 0
        whole.files.append(self.report)

    def scope(self) -> str:
        """What makes this file's blank nodes its own."""
        self.version = self.version or self.source.digest
        return self.source.digest

    def placed(self, message: str, line: int | None = None) -> str:
        place = f", line {line}" if line else ""
        return f"{self.source.name}{place}: " + about(message, file=self.source.name)

    def error(self, message: str, line: int | None = None) -> InputError:
        return InputError(self.placed(message, line))

    def notice(self, message: str) -> None:
        if (notice := self.placed(message)) not in self._whole.notices:
            self._whole.notices.append(notice)

    def reject(self, line: int, cause: str, text: str | bytes) -> None:
        """Leave one line out."""
        if self.options.strict:
            raise self.error(
                cause + ". Mend it, or leave out " + flag("strict") + " to load the other lines.", line
            )
        content = text.encode(errors="replace") if isinstance(text, str) else text
        self._rejects.add(self.source.name, line, cause, content.rstrip(b"\n"))
        self.report.rejected += 1
        self._first_reject = self._first_reject or f"line {line}: " + cause
        self._last_rejected_line = max(self._last_rejected_line, line)
        if self.report.rejected % _HOPELESS_REJECTS == 0:
            self.refuse_if_mostly_bad()

    def reject_row(self, line: int, cause: str, cells: list[str]) -> None:
        self.reject(line, cause, self.row_as_written(line) if self.row_as_written else "\t".join(cells))

    def refuse_if_mostly_bad(self) -> None:
        if 2 * self.report.rejected > self.lines:
            raise self.error(
                f"{self.report.rejected:,} of {self.lines:,} lines are bad when read as {self.report.format} "
                "(" + self._first_reject + "). If it is in another format, use " + flag("format") + "."
            )

    @property
    def _is_cut_off(self) -> bool:
        last = self.unterminated_line
        return bool(last) and (self.ends_in_quote or self._last_rejected_line == last)

    def fault(self) -> str | None:
        """Why the file may lack something that it was meant to hold."""
        if self.report.rejected > _TOLERATED_SHARE * self.lines:
            return (
                f"{self.report.rejected:,} of its {self.lines:,} lines are rejected ("
                + self._first_reject
                + ")"
            )
        return "it ends in mid-statement" if self._is_cut_off else None

    def refuse_if_cut_off(self) -> None:
        if self._is_cut_off:
            raise self.error(
                "the file ends in mid-statement, so it may not replace the graph. "
                "Download it again, or load it without " + flag("replace") + ".",
                self.unterminated_line,
            )
