"""A model's published files, from the Hugging Face hub or from a folder."""

import hashlib
from pathlib import Path

from features.semantic.models import Model, ModelUnavailable


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def published_files(model: Model, folder: Path | None) -> dict[str, Path]:
    """Each of the model's files by name, checked against its pinned checksum."""
    return {name: in_folder(model, name, folder) if folder else from_hub(model, name) for name in model.files}


def download_command(model: Model, folder: Path | str) -> str:
    files = " ".join(model.files)
    return f"`hf download {model.repository} {files} --revision {model.revision} --local-dir {folder}`"


def in_folder(model: Model, name: str, folder: Path) -> Path:
    path = folder / name
    remedy = f"Name the right folder, or fill this one with {download_command(model, folder)}."
    try:
        found = checksum(path)
    except OSError as error:
        raise ModelUnavailable(f"Cannot read {path}: {error.strerror}. {remedy}") from error
    if found != model.files[name]:
        raise ModelUnavailable(f"{path} is damaged, or is not from {model.repository}. {remedy}")
    return path


def from_hub(model: Model, name: str) -> Path:
    """The hub's cached copy, downloaded with a progress bar if it is missing or damaged."""
    from huggingface_hub import hf_hub_download

    for again in (False, True):
        try:
            path = Path(
                hf_hub_download(model.repository, name, revision=model.revision, force_download=again)
            )
        except Exception as error:  # the hub's transports share no narrower base class
            raise ModelUnavailable(
                f"Cannot download {name} of {model.repository}"
                f"{', whose cached copy is damaged' if again else ''}. "
                "Check the network and the free disk space. Without a network, run "
                f"{download_command(model, 'FOLDER')} elsewhere, and name a copy of FOLDER "
                f"as the model folder. The cause: {error}"
            ) from error
        if checksum(path) == model.files[name]:
            return path
    raise ModelUnavailable(
        f"{name} of {model.repository} arrived damaged. Check any proxy or mirror (HF_ENDPOINT)."
    )
