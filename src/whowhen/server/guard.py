"""Who may talk to the server: not other sites' pages, and with a token, only who has it."""

import ipaddress
import secrets
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

# These hold nothing of a user's. A browser cannot send a token when it follows a link, so a
# review page is guarded by its address, which only the job's owner is told.
_OPEN_PATHS = ("/", "/health", "/docs", "/openapi.json")
_OPEN_FOLDERS = ("/front/", "/review/")


def is_loopback(host: str) -> bool:
    """Whether a host name or address can only mean this machine."""
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class Guard:
    """ASGI middleware, so that it covers WebSockets and acts before an upload is read."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None if scope["type"] == "lifespan" else self._refusal(HTTPConnection(scope))
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, connection: HTTPConnection) -> JSONResponse | None:
        host, origin = connection.headers.get("host", ""), connection.headers.get("origin")
        # A site can point its own name at 127.0.0.1, but it cannot know the token.
        if not self._token and not is_loopback(_name_in(host)):
            return JSONResponse({"detail": "without a token, the host must be localhost"}, 403)
        if origin is not None and origin.lower().partition("://")[2] != host.lower():
            return JSONResponse({"detail": "pages of other sites may not use this server"}, 403)
        path = connection.scope["path"].removeprefix(connection.scope.get("root_path", ""))
        if not self._token or path in _OPEN_PATHS or path.startswith(_OPEN_FOLDERS):
            return None
        if secrets.compare_digest(_token_of(connection).encode(), self._token.encode()):
            return None
        detail = "the token is missing or wrong: send 'Authorization: Bearer TOKEN'"
        return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})


def _name_in(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


def _token_of(connection: HTTPConnection) -> str:
    scheme, _, token = connection.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return token.strip()
    is_socket = connection.scope["type"] == "websocket"  # to which browsers cannot add a header
    return connection.query_params.get("token", "") if is_socket else ""
