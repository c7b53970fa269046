"""Who may do what: keys, signed picture addresses, and the guards that stand in for a key on loopback."""

import hashlib
import hmac
import re
import time
from contextlib import suppress
from typing import Literal
from urllib.parse import urlsplit

from fastapi import Depends, Request
from pydantic import SecretStr
from starlette.requests import HTTPConnection

from app.errors import Forbidden, Unauthorized
from app.settings import Settings, is_loopback

Role = Literal["public", "reader", "owner"]
PUBLIC = re.compile(r"/(|health|docs|openapi\.json|web/.*|static-offline-docs/.*)")
DAY = 86_400


class Access:
    def __init__(self, settings: Settings) -> None:
        self._origins = frozenset(settings.origins)
        keys: dict[Role, SecretStr | None] = {"owner": settings.api_key, "reader": settings.read_key}
        self._digests = {role: _digest(key.get_secret_value()) for role, key in keys.items() if key}
        self._signing_key = b"".join(self._digests.values())

    def role(self, request: HTTPConnection) -> Role:
        path = request.scope["path"]
        if not self._digests:
            _require_local_host(request)
        if PUBLIC.fullmatch(path):
            return "public"
        if not self._digests:
            self._require_own_site(request)
            return "owner"
        scheme, _, key = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            for role, digest in self._digests.items():
                if hmac.compare_digest(_digest(key.strip()), digest):
                    return role
        if request.scope["method"] == "GET" and self._is_signed(path, request):
            return "owner"
        raise Unauthorized(
            "This needs a valid key, sent as `Authorization: Bearer KEY`, or a fresh picture address."
        )

    def signature(self, path: str) -> str:
        """Query text that opens `path` without a key. It stays the same all day, and lasts one day more."""
        if not self._digests:
            return ""
        expires = str((int(time.time()) // DAY + 2) * DAY)
        return f"&expires={expires}&signature={self._sign(path, expires)}"

    def _sign(self, path: str, expires: str) -> str:
        return hmac.digest(self._signing_key, f"{expires} {path}".encode(errors="replace"), "sha256")[
            :16
        ].hex()

    def _is_signed(self, path: str, request: HTTPConnection) -> bool:
        expires, signature = (request.query_params.get(name, "") for name in ("expires", "signature"))
        genuine = hmac.compare_digest(signature.encode(), self._sign(path, expires).encode())
        return genuine and int(expires) > time.time()

    def _require_own_site(self, request: HTTPConnection) -> None:
        """Without a key, only the browser's word keeps other sites' pages out."""
        headers = request.headers
        site = headers.get("sec-fetch-site")
        origin = headers.get("origin") or "/".join(headers.get("referer", "").split("/")[:3])
        own = (
            site in ("same-origin", "none")
            if site
            else origin.partition("//")[2] == headers["host"] or not origin
        )
        if not own and origin not in self._origins:
            raise Forbidden("Pages from other sites are refused. To allow one, list it in LOOKALIKE_ORIGINS.")


async def _require_owner(request: Request) -> None:
    if request.state.role != "owner":
        raise Forbidden("The read-only key may search and see thumbnails, but not do this. Use the full key.")


OWNER_ONLY = [Depends(_require_owner)]


def _require_local_host(request: HTTPConnection) -> None:
    """A foreign name that leads here is DNS rebinding, or a proxy that has opened the service to others."""
    with suppress(ValueError):
        if is_loopback(urlsplit(f"//{request.headers.get('host', '')}").hostname or ""):
            return
    raise Forbidden("Without a key, only localhost is served. To use another name, set LOOKALIKE_API_KEY.")


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()
