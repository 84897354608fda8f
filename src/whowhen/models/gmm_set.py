"""The pretrained GMMs of the UVigo system, and the file that holds them."""

import hashlib
import io
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from whowhen.errors import InputError, ModelError
from whowhen.formats.disk import read_bytes, write_atomically
from whowhen.models.gmm import Gmm

SHIPPED = Path(__file__).parent / "weights" / "gmms.npz"
VERSION = 1  # also fixes the features that the models expect
CLASSES = ("speech", "music", "noise")
GENDERS = ("male", "female")
WIDTHS = dict.fromkeys(CLASSES + GENDERS, 39) | {"ubm": 12}  # features of each model
MOST_COMPONENTS = 512
_PARTS = ("weights", "means", "variances")
_MOST_BYTES = 10_000_000  # unpacked; several times the largest set

GmmSet = Mapping[str, Gmm]


def save_gmms(gmms: GmmSet, path: Path) -> None:
    """Write a NumPy archive: `version`, and `NAME_weights`, `_means` and `_variances`."""
    arrays = {
        f"{name}_{part}": getattr(gmms[name], part).astype(np.float32)
        for name in WIDTHS
        for part in _PARTS
    }
    archive = io.BytesIO()
    np.savez(archive, version=VERSION, **arrays)
    write_atomically(path, archive.getvalue())


def load_gmms(path: Path = SHIPPED) -> tuple[GmmSet, str]:
    """The models in a file, and its SHA-256."""
    try:
        content = read_bytes(path)
    except InputError as error:
        raise ModelError(str(error)) from None
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as packed:
            if sum(entry.file_size for entry in packed.infolist()) > _MOST_BYTES:
                raise ValueError("it is too large")
        with np.load(io.BytesIO(content), allow_pickle=False) as archive:
            if (version := int(archive["version"])) != VERSION:
                raise ModelError(f"{path}: GMM files of version {version} need a newer whowhen")
            gmms = {
                name: _checked(name, Gmm(*(archive[f"{name}_{p}"].astype(float) for p in _PARTS)))
                for name in WIDTHS
            }
    except (zipfile.BadZipFile, KeyError, ValueError, TypeError, EOFError, zlib.error) as error:
        raise ModelError(f"{path}: not a file from `whowhen train`: {error.args[0]}") from None
    return gmms, hashlib.sha256(content).hexdigest()


def _checked(name: str, gmm: Gmm) -> Gmm:
    shape = (*gmm.weights.shape, WIDTHS[name])
    if len(shape) != 2 or not 0 < shape[0] <= MOST_COMPONENTS:
        raise ValueError(f"the {name} model must have 1 to {MOST_COMPONENTS} components")
    if gmm.means.shape != shape or gmm.variances.shape != shape:
        raise ValueError(f"the {name} model must have {WIDTHS[name]} features")
    finite = all(np.isfinite(getattr(gmm, part)).all() for part in _PARTS)
    if not finite or min(gmm.weights.min(), gmm.variances.min()) <= 0:
        raise ValueError(f"the {name} model has impossible values")
    return gmm
