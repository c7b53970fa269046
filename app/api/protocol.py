"""How uvicorn is set up."""

from typing import Any

from app import limits
from app.api.connections import Connection

SERVER: dict[str, Any] = {
    "http": Connection,
    "ws": "none",
    "lifespan": "on",
    "log_config": None,
    "access_log": False,
    "server_header": False,
    "proxy_headers": False,  # nothing depends on the client's address or scheme
    "timeout_keep_alive": limits.IDLE_SECONDS,
    "timeout_graceful_shutdown": limits.STOP_SECONDS - 3,  # the rest is for closing the collection
    "timeout_worker_healthcheck": 60,
}
