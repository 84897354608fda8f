"""The models that are not shipped: found in a folder or the hub's cache, or downloaded once."""

import hashlib
import logging
import os
import threading
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from whowhen.errors import ModelError, ModelUnavailable, describe

# Else the hub's client makes a request of its own, and reports what else is installed and running.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

_ANSWER_SECONDS = 5.0  # how long the hub may stay silent before we do without it


@dataclass(frozen=True)
class HubModel:
    """A file on the Hugging Face hub. In a `--models` folder it keeps its own file name."""

    title: str
    repository: str
    file: str
    sha256: str
    megabytes: int
    revision: str | None = None

    def find(self, folder: Path | None) -> Path:
        """The verified file. With a `folder`, the network is never used."""
        try:
            return self._in_cache() if folder is None else self._in_folder(Path(folder))
        except OSError as error:  # as in a cache that another user filled
            raise ModelUnavailable(f"cannot read {self.title} ({describe(error)})") from error

    def _in_cache(self) -> Path:
        from huggingface_hub import try_to_load_from_cache

        cached = try_to_load_from_cache(self.repository, self.file, revision=self.revision)
        if isinstance(cached, str) and self._is_whole(Path(cached)):
            return Path(cached)
        path = self._download(again=isinstance(cached, str))
        if not self._is_whole(path):
            raise ModelUnavailable(f"the download of {self.title} has the wrong SHA-256")
        return path

    def _in_folder(self, folder: Path) -> Path:
        name = PurePosixPath(self.file).name
        if not folder.is_dir():
            raise ModelError(f"the models folder {folder} does not exist")
        found = sorted(folder.rglob(name))
        for path in found:
            if self._is_whole(path):
                return path
        if found:
            raise ModelError(f"{found[0]} is not {self.title}: its SHA-256 differs")
        raise ModelUnavailable(f"{folder} lacks {name} from huggingface.co/{self.repository}")

    def _is_whole(self, path: Path) -> bool:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == self.sha256

    def _download(self, *, again: bool) -> Path:
        import huggingface_hub as hub

        try:
            reach_hub(self.repository, self.file, self.revision)
            logging.getLogger("whowhen").info(
                "Downloading %s (%d MB, once) from %s", self.title, self.megabytes, self.repository
            )
            return Path(
                hub.hf_hub_download(
                    self.repository,
                    self.file,
                    revision=self.revision,
                    token=False,
                    force_download=again,
                )
            )
        except Exception as error:  # the hub's client lets its HTTP library's errors through
            raise ModelUnavailable(f"cannot download {self.title} ({cause_of(error)})") from error


def reach_hub(repository: str, file: str, revision: str | None = None) -> None:
    """Fail within seconds; the client retries for minutes, and name look-ups have no limit."""
    import huggingface_hub as hub

    answer: Future[object] = Future()

    def ask() -> None:
        try:
            url = hub.hf_hub_url(repository, file, revision=revision)
            answer.set_result(hub.get_hf_file_metadata(url, token=False))
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=ask, daemon=True).start()
    answer.result(_ANSWER_SECONDS)


def cause_of(error: Exception) -> str:
    """Why a download failed, in a few words."""
    from huggingface_hub import constants

    if constants.HF_HUB_OFFLINE:
        return "HF_HUB_OFFLINE is set"
    if isinstance(error, OSError) and error.filename:
        return f"{describe(error)}; HF_HOME can name another folder"
    return str(error).partition("\n")[0] or "the hub does not answer"


SEGMENTATION = HubModel(
    "the segmentation model",
    "onnx-community/pyannote-segmentation-3.0",
    "onnx/model.onnx",
    "057ee564753071c0b09b5b611648b50ac188d50846bff5f01e9f7bbf1591ea25",
    megabytes=6,
    revision="733a93b6473d019a773298e08cefa686894b1854",
)
WESPEAKER = HubModel(
    "the WeSpeaker voice model",
    "Wespeaker/wespeaker-voxceleb-resnet34-LM",
    "voxceleb_resnet34_LM.onnx",
    "7bb2f06e9df17cdf1ef14ee8a15ab08ed28e8d0ef5054ee135741560df2ec068",
    megabytes=27,
)
