"""Getting a serving process ready, so that its first request is as quick as any."""

from app.runtime import Runtime
from app.services.collection import Collection
from app.services.maintenance.compiling import load_kernels, sample_file


def warm_up(collection: Collection, runtime: Runtime) -> None:
    """Load the compiled code, the model and the indexes."""
    load_kernels(runtime.jobs)
    runtime.extractor.describe(sample_file(), collection.catalogue().computed)
    collection.maintain_indexes()
