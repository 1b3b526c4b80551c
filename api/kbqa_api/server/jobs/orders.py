"""What a client asks of a job, and what the server tells the job's process."""

import json
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator

from kbqa.messages import either
from kbqa.tables import Mapping
from kbqa_api.server.jobs.folders import folder_of
from kbqa_api.server.jobs.records import Mode, StoredJob

TOO_LARGE = b"too large\n"
ACCEPTED = b"accepted\n"
"""The process answers with one of these two lines."""
ID_PATTERN = r"^[0-9a-f]{16}$"
_MAX_NAME_BYTES = 255
_MAX_MAPPING_LENGTH = 16_000


def _can_name_a_file(name: str) -> str:
    if name in (".", "..") or len(name.encode()) > _MAX_NAME_BYTES:
        raise ValueError(f"give a file's name of up to {_MAX_NAME_BYTES} bytes, such as films.ttl")
    return name


Word = Annotated[str, Field(max_length=2000, pattern=r"^[^\x00]*$")]
FileName = Annotated[
    str,
    Field(
        pattern=r"^[^/\\\x00-\x1f]+$",
        examples=["films.ttl"],
        description="A name, not a path. Its suffix tells the format.",
    ),
    AfterValidator(_can_name_a_file),
]


class _FileOptions(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: Word | None = None
    encoding: Word | None = None
    sheets: list[Word] = []
    separator: Word | None = None
    decimal: Word | None = None
    date_order: Word | None = None


class LoadOptions(_FileOptions):
    """The options of `kbqa load`, less those that name a file."""

    mode: Mode = "add"
    force: bool = False
    strict: bool = False
    base: Word | None = None
    languages: list[Word] = []
    predicates: list[Word] = []
    skip_predicates: list[Word] = []
    name_predicates: list[Word] = []
    forget_name_predicates: bool = False
    value_predicates: list[Word] = []
    name: list[Word] = []
    key: list[Word] = []

    def read_options(self) -> dict[str, Any]:
        return self.model_dump(exclude={"mode", "force", "filename", "files", "dry_run"})


class Upload(LoadOptions):
    """For one file, which is the request's body."""

    filename: FileName = "upload"
    mapping: str | None = Field(None, max_length=_MAX_MAPPING_LENGTH, description="A mapping file's JSON.")

    @field_validator("mapping")
    @classmethod
    def _is_a_mapping(cls, text: str | None) -> str | None:
        return text and Mapping.model_validate_json(text).model_dump_json()

    def read_options(self) -> dict[str, Any]:
        """The mapping is given as content, since the loader would take a text for a path."""
        return super().read_options() | {"mapping": json.loads(self.mapping) if self.mapping else None}


class ChosenFile(_FileOptions):
    """A staged file. Its options take the place of the load's."""

    id: str = Field(pattern=ID_PATTERN)

    def read_options(self) -> dict[str, Any]:
        return self.model_dump(exclude={"id"}, exclude_defaults=True)


class StagedLoad(LoadOptions):
    files: list[ChosenFile] = Field(min_length=1)
    mapping: Mapping | None = None
    dry_run: bool = Field(False, description="Give a preview, and change nothing.")


class Order(BaseModel):
    """It goes by standard input, since `location` may hold a password that a list of processes would show."""

    location: str
    job: StoredJob
    files: dict[str, dict[str, Any]]
    """The name of each, and its own options."""
    options: dict[str, Any]
    force: bool
    max_unpacked_bytes: int
    max_unpack_ratio: int

    def too_large(self) -> str:
        return (
            f"The upload unpacks to more than {self.max_unpacked_bytes:,} bytes, or more than "
            f"{self.max_unpack_ratio} times its size. Send less"
            + either(", or raise KBQA_MAX_UNPACKED_BYTES or KBQA_MAX_UNPACK_RATIO.", ".")
        )


def files_of(id: str) -> Path:
    """Apart from the process's own temporary files, whatever the client calls them."""
    return folder_of(id) / "upload"
