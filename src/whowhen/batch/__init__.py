"""Many recordings at once: on every core, or on a Dask cluster, and only what is missing."""

from whowhen.batch.archive import diarize_all
from whowhen.batch.report import Report

__all__ = ["Report", "diarize_all"]
