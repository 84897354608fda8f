"""Diarization over HTTP and WebSocket."""

from whowhen.errors import needs_extra
from whowhen.server.limits import Limits

with needs_extra("serve", "the server"):
    from whowhen.server.app import create_app
    from whowhen.server.listening import serve

__all__ = ["Limits", "create_app", "serve"]
