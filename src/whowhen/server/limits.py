"""How much the server takes on."""

from dataclasses import dataclass, fields

from whowhen.errors import OptionError


@dataclass(frozen=True)
class Limits:
    """Our choices, for a workstation. Beyond any of them a request is refused, saying why."""

    upload_megabytes: float = 2000
    jobs: int = 2  # running at once, so that a short upload need not wait for a long one
    queue: int = 16  # uploading, waiting or running
    streams: int = 16
    connections: int = 256
    idle_seconds: float = 60  # of an upload or a stream
    keep_seconds: float = 3600  # of a finished job
    keep_jobs: int = 256
    message_bytes: int = 1 << 20

    def __post_init__(self) -> None:
        for field in fields(self):
            if not getattr(self, field.name) > 0:
                raise OptionError(f"{field.name.replace('_', ' ')} must be above 0")
