"""What the environment can set. docs/reference.md describes each setting."""

import ipaddress
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PositiveInt,
    SecretStr,
    ValidationError,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from kbqa.errors import InputError
from kbqa.limits import MAX_PROCESSES, WARMED_RELATIONS

PREFIX = "KBQA_"


def _fits_a_header(token: SecretStr) -> SecretStr:
    text = token.get_secret_value().strip()
    if not (text.isascii() and text.isprintable()) or len(text.split()) != 1:
        raise ValueError("a token is made of ASCII letters, digits and signs, without spaces")
    return SecretStr(text)


def _listed(names: object) -> object:
    return names.lower().replace(",", " ").split() if isinstance(names, str) else names


Token = Annotated[SecretStr, AfterValidator(_fits_a_header)]
Seconds = Annotated[float, Field(gt=0, le=86_400)]


class Settings(BaseSettings):
    # An empty variable, as Compose passes on for an unset one, must not become an empty token.
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    write_token: Token | None = None
    read_token: Token | None = None
    host: str = "127.0.0.1"
    allowed_hosts: Annotated[frozenset[str], NoDecode, BeforeValidator(_listed)] = frozenset()

    max_batch: PositiveInt = 100
    max_answers: PositiveInt = 20_000
    max_triples: PositiveInt = 1000
    max_body_bytes: PositiveInt = 1_000_000
    max_upload_bytes: PositiveInt = 2_000_000_000
    max_unpacked_bytes: PositiveInt = 20_000_000_000
    max_unpack_ratio: PositiveInt = 200
    max_staged_files: PositiveInt = 200
    max_staged_bytes: PositiveInt = 4_000_000_000
    max_staged_seconds: Seconds = 3600
    query_timeout: Seconds = 10
    header_timeout: Seconds = 10
    body_timeout: Seconds = 20

    max_connections: PositiveInt = 5000
    max_requests: PositiveInt = 256
    max_wait: Seconds = 5
    threads: PositiveInt = 4
    batch_processes: Annotated[int, Field(ge=1, le=MAX_PROCESSES)] | None = None
    warm_relations: PositiveInt = WARMED_RELATIONS
    auto_index: bool = True

    log_level: Annotated[Literal["info", "warning", "error"], BeforeValidator(str.lower)] = "info"
    log_questions: bool = False

    @classmethod
    def from_environment(cls) -> Self:
        try:
            return cls()
        except ValidationError as error:
            # The error's own text would repeat the value, which may be a token.
            faults = (f"{PREFIX}{str(fault['loc'][0]).upper()}: {fault['msg']}." for fault in error.errors())
            raise InputError(" ".join(faults)) from None


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
