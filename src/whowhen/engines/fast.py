"""The default engine's pipeline behind our own speech detector: no download, and no overlap."""

from whowhen.engines.neural import Pipeline, Settings
from whowhen.options import Options

__all__ = ["Settings", "load"]


def load(settings: Settings, options: Options) -> Pipeline:
    return Pipeline(options, segmenter=None)
