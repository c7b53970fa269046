"""What the commands do, called on the collection that a test serves."""

from app.services.ingest import folders
from app.services.maintenance import backfill as backfilling
from app.services.maintenance import backup as backups
from app.services.maintenance import restore as restoring
from app.services.maintenance import verify as verifying


def add_paths(service, paths, *arguments, **options):
    runtime = service.runtime
    return folders.add_paths(
        service.collection, runtime.extractor, runtime.jobs, paths, *arguments, **options
    )


def backfill(service):
    backfilling.backfill(service.collection, service.runtime.extractor, service.runtime.jobs)


def backup(service, path):
    return backups.backup(service.collection, service.runtime.jobs, path)


def restore(service, path):
    return restoring.restore(service.collection, service.runtime.jobs, path)


def verify(service, *, repair=False):
    return verifying.verify(
        service.collection, service.runtime.extractor, service.runtime.jobs, repair=repair
    )
