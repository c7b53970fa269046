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

from app.api.prefix import route_path
from app.errors import Forbidden, Unauthorized
from app.settings import Settings, is_loopback

Role = Literal["public", "reader", "owner"]
PUBLIC = re.compile(r"/(|health|docs|openapi\.json|web/.*|static-offline-docs/.*)")
FORWARDING_HEADERS = ("x-forwarded-for", "x-real-ip")
DAY = 86_400


class Access:
    def __init__(self, settings: Settings) -> None:
        self._prefix = settings.root_path
        self._origins = frozenset(settings.origins)
        keys: dict[Role, SecretStr | None] = {"owner": settings.api_key, "reader": settings.read_key}
        self._key_digests = {role: _digest(key.get_secret_value()) for role, key in keys.items() if key}
        self._signing_key = b"".join(self._key_digests.values())

    def role(self, request: HTTPConnection) -> Role:
        path = route_path(request.scope)
        if not self._key_digests:
            _require_local_host(request)
        if PUBLIC.fullmatch(path):
            return "public"
        if not self._key_digests:
            self._require_own_site(request)
            return "owner"
        if role := self._role_of_key(request):
            return role
        if request.scope["method"] in ("GET", "HEAD") and self._is_signed(path, request):
            return "owner"
        raise Unauthorized(
            "This needs a valid key, sent as `Authorization: Bearer KEY`, or a fresh picture address."
        )

    def address(self, path: str, version: str, signed: bool = True) -> str:
        """A picture's address, as replies give it. A new `version` takes a new picture past caches."""
        address = f"{self._prefix}{path}?v={version}"
        if not (signed and self._key_digests):
            return address
        # A signed address needs no key. It stays the same all day, and lasts one day more.
        expires = str((int(time.time()) // DAY + 2) * DAY)
        return f"{address}&expires={expires}&signature={self._sign(path, expires)}"

    def _role_of_key(self, request: HTTPConnection) -> Role | None:
        scheme, _, key = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            offered = _digest(key.strip())
            for role, digest in self._key_digests.items():
                if hmac.compare_digest(offered, digest):
                    return role
        return None

    def _sign(self, path: str, expires: str) -> str:
        message = f"{expires} {path}".encode(errors="replace")
        return hmac.digest(self._signing_key, message, "sha256")[:16].hex()

    def _is_signed(self, path: str, request: HTTPConnection) -> bool:
        expires = request.query_params.get("expires", "")
        signature = request.query_params.get("signature", "")
        genuine = hmac.compare_digest(signature.encode(), self._sign(path, expires).encode())
        return genuine and int(expires) > time.time()

    def _require_own_site(self, request: HTTPConnection) -> None:
        """Without a key, only the browser's word keeps other sites' pages out."""
        headers = request.headers
        origin = headers.get("origin") or "/".join(headers.get("referer", "").split("/")[:3])
        if site := headers.get("sec-fetch-site"):
            is_own = site in ("same-origin", "none")
        else:
            is_own = not origin or origin.partition("//")[2] == headers["host"]
        if not is_own and origin not in self._origins:
            raise Forbidden("Pages from other sites are refused. To allow one, list it in LOOKALIKE_ORIGINS.")


async def _require_owner(request: Request) -> None:
    if request.state.role != "owner":
        raise Forbidden("The read-only key may search and see thumbnails, but not do this. Use the full key.")


OWNER_ONLY = [Depends(_require_owner)]


def _require_local_host(request: HTTPConnection) -> None:
    """A foreign name that leads here is DNS rebinding, or a proxy that has opened the service to others.

    A proxy may replace the name with the service's own, so the callers that it reports must be local too.
    """
    forwarded = ",".join(value for name in FORWARDING_HEADERS for value in request.headers.getlist(name))
    callers = forwarded.replace(",", " ").split()
    with suppress(ValueError):
        host = urlsplit(f"//{request.headers.get('host', '')}").hostname or ""
        if is_loopback(host) and all(map(is_loopback, callers)):
            return
    raise Forbidden("Without a key, only localhost is served. To serve others, set LOOKALIKE_API_KEY.")


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()
