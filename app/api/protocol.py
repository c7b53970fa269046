"""How uvicorn is set up."""

from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from app.api.problems import MEDIA_TYPE, problem_response
from app.errors import Malformed


class ProblemProtocol(HttpToolsProtocol):
    """Refuses what never reaches the application with problem JSON too."""

    def send_400_response(self, msg: str) -> None:
        problem = Malformed(
            "The request is not valid HTTP. Percent-encode the address, and keep it under 64 KB."
        )
        body = problem_response(problem).body
        head = f"HTTP/1.1 400 Bad Request\r\ncontent-type: {MEDIA_TYPE}\r\ncontent-length: {len(body)}\r\n"
        self.transport.write(f"{head}connection: close\r\n\r\n".encode() + body)
        self.transport.close()


SERVER: dict[str, Any] = {
    "http": ProblemProtocol,
    "ws": "none",
    "lifespan": "on",
    "log_config": None,
    "access_log": False,
    "server_header": False,
    "timeout_keep_alive": 75,  # longer than most clients and proxies keep an idle connection
    "timeout_graceful_shutdown": 60,
    "timeout_worker_healthcheck": 60,
}
