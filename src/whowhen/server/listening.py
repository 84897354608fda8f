"""Running the application on a port."""

import logging
import socket
from typing import Any

import uvicorn

from whowhen.errors import InputError, OptionError
from whowhen.server.app import create_app
from whowhen.server.guard import is_loopback
from whowhen.server.limits import Limits
from whowhen.server.memory import use_one_heap

GRACE_SECONDS = 3  # for open requests, once the server is told to stop


def serve(
    host: str = "127.0.0.1",
    port: int = 8000,
    *,
    token: str | None = None,
    limits: Limits | None = None,
    **options: Any,
) -> None:
    """Serve until interrupted. Port 0 takes a free one. `options` are those of `Diarizer`."""
    token, limits = token and token.strip(), limits or Limits()
    if not (token or is_loopback(host)):
        raise OptionError(
            f"others can reach {host or 'every address'}: set a token in WHOWHEN_TOKEN"
        )
    if token and not (token.isascii() and token.isprintable()):
        raise OptionError("the token must be plain ASCII, since it travels in a header")
    if not 0 <= port < 2**16:
        raise OptionError(f"the port must be from 0 to 65535, not {port}")
    use_one_heap()
    config = uvicorn.Config(
        create_app(token=token, limits=limits, **options),
        log_level="warning",  # below it, addresses are logged, and they hold job ids and tokens
        limit_concurrency=limits.connections,
        ws_max_size=limits.message_bytes,
        ws_per_message_deflate=False,
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    family, name = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(f"cannot listen on {name}:{port}: {error.strerror}") from None
    with listener:
        logging.getLogger("whowhen").info("serving http://%s:%d", name, listener.getsockname()[1])
        uvicorn.Server(config).run([listener])
