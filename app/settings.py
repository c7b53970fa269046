"""Every setting, read from flags and from LOOKALIKE_* environment variables."""

import ipaddress
import os
import re
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import quote

import platformdirs
from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, model_validator
from pydantic_core import PydanticUseDefault
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

MAKE_A_KEY = "Make one with `openssl rand -hex 24`"


def fits_a_header(key: str) -> bool:
    """Clients disagree on how to send any other character in a header."""
    return key.isascii() and key.isprintable()


def _usable_key(given: SecretStr) -> SecretStr:
    key = given.get_secret_value().strip()  # a secret that was made from a file often ends in a line break
    if len(key) < 16:
        raise ValueError(f"must have 16 characters or more. {MAKE_A_KEY}")
    if not fits_a_header(key):
        raise ValueError(
            f"must have only ASCII letters, digits and punctuation, with no accents. {MAKE_A_KEY}"
        )
    return SecretStr(key)


def _unless_a_service_link(port: object) -> object:
    """Beside a Service named lookalike, Kubernetes sets LOOKALIKE_PORT=tcp://ADDRESS:PORT in every pod."""
    if isinstance(port, str) and port.startswith("tcp://"):
        raise PydanticUseDefault
    return port


def _prefix(text: str) -> str:
    """With a slash before it and none after it, or empty."""
    segments = [segment for segment in text.split("/") if segment]
    if not all(re.fullmatch(r"[\w~-][\w.~-]*", segment, re.ASCII) for segment in segments):
        raise ValueError("must be a path of ASCII letters, digits and - _ . ~, such as /lookalike")
    return "".join(f"/{segment}" for segment in segments)


Key = Annotated[SecretStr, AfterValidator(_usable_key)]


def _origins(text: object) -> object:
    return (
        [origin.rstrip("/") for origin in text.replace(",", " ").split()] if isinstance(text, str) else text
    )


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="LOOKALIKE_", env_ignore_empty=True, frozen=True)

    data: Path = Field(default_factory=lambda: platformdirs.user_data_path("lookalike"))
    database: SecretStr | None = None
    files: str | None = Field(None, pattern=r"^s3://")

    host: str = "127.0.0.1"
    port: Annotated[int, BeforeValidator(_unless_a_service_link)] = Field(8000, ge=0, le=65535)
    root_path: Annotated[str, AfterValidator(_prefix)] = ""
    workers: int = Field(1, ge=1)
    api_key: Key | None = None
    read_key: Key | None = None
    origins: Annotated[list[str], NoDecode, BeforeValidator(_origins)] = []
    log_format: Literal["text", "json"] = "text"

    semantic: bool | None = None
    """None leaves the collection as it was."""
    model: str | None = None
    model_folder: Path | None = None
    cache: Path = Field(default_factory=lambda: platformdirs.user_cache_path("lookalike"))

    memory_budget_mb: int = Field(4096, ge=64)
    max_requests: int = Field(256, ge=1)

    @model_validator(mode="after")
    def _keys_differ(self) -> Self:
        if self.read_key and self.read_key == self.api_key:
            raise ValueError(f"LOOKALIKE_READ_KEY must differ from LOOKALIKE_API_KEY. {MAKE_A_KEY}")
        return self

    @property
    def sqlite_file(self) -> Path:
        return self.data / "lookalike.db"

    @property
    def database_url(self) -> str:
        return (
            self.database.get_secret_value() if self.database else f"sqlite:///{quote(str(self.sqlite_file))}"
        )


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
