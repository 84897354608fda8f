"""Running ONNX graphs: one thread a call, on the chosen device, with no telemetry."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from whowhen.errors import ModelError
from whowhen.frames import Floats

# ONNX Runtime reports to Microsoft from the moment it loads, unless this is set first.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime  # type: ignore[import-untyped]

onnxruntime.disable_telemetry_events()

WEIGHTS = Path(__file__).parent / "weights"
_CPU = "CPUExecutionProvider"
_WEIGHTS_FOLDER = "session.model_external_initializers_file_folder_path"
_keeps_memory = ContextVar("keeps_memory", default=True)


@contextmanager
def freeing_memory() -> Iterator[None]:
    """Networks loaded inside free their working memory after each call, at some cost in speed."""
    before = _keeps_memory.set(False)
    try:
        yield
    finally:
        _keeps_memory.reset(before)


def _provider(device: str) -> str:
    # The Azure provider is a client for remote services, not a device.
    offered = [name for name in onnxruntime.get_available_providers() if "Azure" not in name]
    names = {name.removesuffix("ExecutionProvider").lower(): name for name in offered}
    try:
        return str(names[device.lower().removesuffix("executionprovider")])
    except KeyError:
        raise ModelError(
            f"this ONNX Runtime has no device {device!r}; it offers {', '.join(names)}"
        ) from None


class Network:
    """A graph with one input. Callers share the cores, so results never depend on their number.

    `weight_files` holds the bytes of the files that the graph's weights point into.
    """

    def __init__(
        self, path: Path, device: str = "cpu", weight_files: Mapping[str, bytes] | None = None
    ) -> None:
        provider = _provider(device)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4  # failures arrive as exceptions
        options.enable_mem_pattern = False  # it would keep a plan for every length of input
        options.enable_cpu_mem_arena = _keeps_memory.get()
        self._weight_files = dict(weight_files or {})  # the session borrows these bytes
        for name, content in self._weight_files.items():
            options.add_external_initializers_from_files_in_memory(
                [name], [content], [len(content)]
            )
        if not weight_files:  # a graph may keep its weights in files beside it
            options.add_session_config_entry(_WEIGHTS_FOLDER, os.fsencode(path.absolute().parent))
        self.path = path
        try:
            graph = path.read_bytes()
            self._session = onnxruntime.InferenceSession(
                graph, options, list(dict.fromkeys([provider, _CPU])), enable_fallback=False
            )
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise ModelError(f"cannot load the model {path}: {_first_line(error)}") from error
        if provider not in self._session.get_providers():
            raise ModelError(f"the device {device!r} is installed but does not start")
        self.sha256 = hashlib.sha256(graph).hexdigest()
        self.metadata: Mapping[str, str] = self._session.get_modelmeta().custom_metadata_map
        self.input = self._session.get_inputs()[0].name

    def __call__(self, values: Floats) -> list[Floats]:
        try:
            return list(self._session.run(None, {self.input: values}))
        except Exception as error:
            raise ModelError(f"cannot run the model {self.path}: {_first_line(error)}") from error


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]
