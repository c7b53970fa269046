"""Every setting, read from flags and from LOOKALIKE_* environment variables."""

import ipaddress
import os
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import quote

import platformdirs
from pydantic import AfterValidator, BeforeValidator, Field, SecretStr
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict


def _hard_to_guess(key: SecretStr) -> SecretStr:
    if len(key.get_secret_value()) < 16:
        raise ValueError("must have 16 characters or more. Make one with `openssl rand -hex 24`")
    return key


Key = Annotated[SecretStr, AfterValidator(_hard_to_guess)]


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
    port: int = Field(8000, ge=0, le=65535)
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
