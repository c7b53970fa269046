"""Starting the server: its socket, its key and its worker processes."""

import logging
import os
import resource
import secrets
import socket
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from pydantic import SecretStr
from uvicorn.supervisors import Multiprocess

from app import metrics
from app.api.application import create_app
from app.api.protocol import SERVER
from app.cli.process import libraries_are_loaded, prepare_process
from app.cli.progress_log import ProgressLog
from app.cli.stopping import stop_on_time
from app.errors import Invalid, Unavailable
from app.logs import start_logging
from app.runtime import Runtime
from app.services.collection import Collection
from app.services.maintenance.starting import declare
from app.services.maintenance.warming import warm_up
from app.settings import Settings, fits_a_header, is_loopback
from app.store.disk import replacing

log = logging.getLogger(__name__)


def run(settings: Settings, folders: Sequence[Path]) -> None:
    start_logging(settings.log_format)
    with _bound(settings) as listener:
        with Runtime(settings) as runtime, Collection(settings, runtime) as collection:
            declare(collection.database, runtime.installed, settings, serving=True)
        settings = _with_key(settings)
        app = _warm_app(settings, folders)  # also leaves compiled code and a snapshot for any workers
        host, port = listener.getsockname()[:2]
        host = f"[{host}]" if ":" in host else host
        log.info("Serving %s at http://%s:%s%s", settings.data, host, port, settings.root_path)
        if settings.workers == 1:
            _serve_in_this_process(app, listener)
            return
        app.state.collection.database.close()
        app.state.runtime.extractor.close()
        del app
        with tempfile.TemporaryDirectory(prefix="lookalike-metrics-") as shared:
            os.environ[metrics.SHARED_FOLDER] = shared
            config = _config(partial(_warm_app, settings, folders), settings.workers)
            Multiprocess(config, [listener]).run()


def _serve_in_this_process(app: FastAPI, listener: socket.socket) -> None:
    with suppress(KeyboardInterrupt):
        uvicorn.Server(_config(lambda: app, workers=1)).run([listener])


def _config(make_app: Callable[[], FastAPI], workers: int) -> uvicorn.Config:
    return uvicorn.Config(partial(_start_worker, make_app), factory=True, workers=workers, **SERVER)


def _start_worker(make_app: Callable[[], FastAPI]) -> FastAPI:
    """uvicorn calls this in each process that serves, after it has taken over the signals."""
    stop_on_time()
    metrics.register_worker()
    return make_app()


def _warm_app(settings: Settings, folders: Sequence[Path]) -> FastAPI:
    prepare_process()
    start_logging(settings.log_format)
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):  # a batch holds a temporary file for each of its parts
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 2**16) if most > 0 else 10_240, most))
    runtime = Runtime(settings, [ProgressLog()])
    collection = Collection(settings, runtime)
    warm_up(collection, runtime)
    app = create_app(settings, collection, runtime, folders, rehearsed=True)
    libraries_are_loaded()
    return app


def _bound(settings: Settings) -> socket.socket:
    """Bound at once, so that a busy port is reported early, but not listening until queries can be served."""
    listener = socket.socket(socket.AF_INET6 if ":" in settings.host else socket.AF_INET)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((settings.host, settings.port))
    except OSError as error:
        listener.close()
        raise Unavailable(
            f"Cannot listen on {settings.host}:{settings.port} ({error.strerror}). Choose another --port or --host."
        ) from None
    return listener


def _with_key(settings: Settings) -> Settings:
    """Beyond loopback, or beside a read-only key, there has to be a full key."""
    if settings.api_key or (is_loopback(settings.host) and not settings.read_key):
        return settings
    kept = settings.data / "api-key"
    if not (kept.exists() and kept.read_bytes().strip()):
        with replacing(kept) as file:
            file.write(secrets.token_urlsafe(32).encode())
        print(f"Made an API key, which is printed only this once: {kept.read_text()}", flush=True)
    key = kept.read_text(errors="replace").strip()
    if not fits_a_header(key):
        raise Invalid(
            f"The key in {kept} is not one line of ASCII. Mend it, or delete the file to get a new key."
        )
    log.info("Requests need the key that is kept in %s", kept)
    return settings.model_copy(update={"api_key": SecretStr(key)})
