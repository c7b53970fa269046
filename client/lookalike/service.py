"""The service itself, and the folders that it watches."""

from typing import cast

from lookalike.connection import Connection
from lookalike.replies import FolderReport, Health, Rights, Status


class ServiceRoutes(Connection):
    def health(self) -> Health:
        return cast(Health, self._call("GET", "/health"))

    def status(self) -> Status:
        """The progress and the failures of imports and backfills."""
        return cast(Status, self._call("GET", "/status"))

    def access(self) -> Rights:
        """What this client's key may do."""
        return cast(Rights, self._call("GET", "/access"))

    def metrics(self) -> str:
        """The text that Prometheus reads."""
        return self._send("GET", "/metrics").text

    def folders(self) -> list[FolderReport]:
        return list(self._call("GET", "/folders")["folders"])

    def scan_folder(self, id: int) -> FolderReport:
        return cast(FolderReport, self._call("POST", f"/folders/{id}/scan"))
