"""Reading the address of a database, which may hold a password and so is never repeated."""

import re
from urllib.parse import quote, unquote

import sqlalchemy
from sqlalchemy import URL, exc

from app.errors import Invalid

_WITH_OPTIONS = re.compile(
    r"(?P<server>postgres[^:]*://(.*@)?[\w.-]*(:\d+)?/[\w.-]*\?)"
    r"(?P<options>(password|user|host|port|ssl\w+|application_name)=.*)",
    re.DOTALL,
)
_WITH_PASSWORD = re.compile(r"(?P<user>postgres[^:]*://[^:/]*:)(?P<password>.*)(?P<server>@[^@]*)", re.DOTALL)


def parse_address(url: str) -> URL:
    """The password may be percent-encoded or not. No part of it is taken for a host, which errors would name."""
    if parts := _WITH_OPTIONS.fullmatch(url):
        url = parts["server"] + parts["options"].replace("@", "%40")
    if parts := _WITH_PASSWORD.fullmatch(url):
        url = parts["user"] + quote(unquote(parts["password"]), safe="", errors="replace") + parts["server"]
    try:
        address = sqlalchemy.make_url(url)
    except (exc.ArgumentError, ValueError):
        address = URL.create("unknown")
    if address.drivername == "sqlite" and address.database:
        return address
    if address.get_backend_name() in ("postgres", "postgresql"):
        return address.set(drivername="postgresql+psycopg")
    raise Invalid("The database must be postgresql://USER:PASSWORD@HOST/NAME or sqlite:///FILE.")
