"""Live audio over a WebSocket: PCM in, turns out. Each connection has its own speakers."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
from fastapi import WebSocket, WebSocketDisconnect, status
from fastapi.concurrency import run_in_threadpool

from whowhen.errors import OptionError, WhowhenError
from whowhen.live import Stream
from whowhen.server.diarizers import Choice, Diarizers
from whowhen.server.limits import Limits
from whowhen.timeline import Turn

_PARAMETERS = {"rate": int, "delay": float, "engine": str, "token": str}


class Streams:
    """The open connections."""

    def __init__(self, diarizers: Diarizers, limits: Limits) -> None:
        self._diarizers, self._limits = diarizers, limits
        self.count = self.ended = 0

    async def serve(self, socket: WebSocket) -> None:
        """Accepts even those it refuses, because a browser shows no reason for a failed opening."""
        await socket.accept()
        with suppress(WebSocketDisconnect):
            if self.count >= self._limits.streams:
                reason = f"all {self._limits.streams} streams are in use: try again shortly"
                await _refuse(socket, status.WS_1013_TRY_AGAIN_LATER, reason)
                return
            self.count += 1
            try:
                await self._follow(socket)
            except WhowhenError as error:
                await _refuse(socket, status.WS_1008_POLICY_VIOLATION, str(error))
            finally:
                self.count -= 1
                self.ended += 1

    async def _follow(self, socket: WebSocket) -> None:
        chosen = _parameters(socket)
        choice = Choice(chosen.pop("engine", None))
        stream = await run_in_threadpool(lambda: Stream(self._diarizers.get(choice), **chosen))
        held = b""  # a message may end in the middle of a sample
        while (piece := await self._next_piece(socket)) is not None:
            held += piece
            samples = np.frombuffer(held, "<i2", len(held) // 2) / np.float32(2**15)
            held = held[2 * len(samples) :]
            await _send(socket, await run_in_threadpool(stream.feed, samples))
        await _send(socket, await run_in_threadpool(stream.close))
        await socket.close()

    async def _next_piece(self, socket: WebSocket) -> bytes | None:
        try:
            message = await asyncio.wait_for(socket.receive(), self._limits.idle_seconds)
        except TimeoutError:
            raise OptionError(f"no audio came for {self._limits.idle_seconds:g} s") from None
        if message["type"] == "websocket.disconnect":
            raise WebSocketDisconnect
        piece: bytes | None = message.get("bytes")
        if piece is None and message["text"].strip().lower() != "end":
            raise OptionError('send 16-bit PCM as binary messages, and then the text "end"')
        return piece


def _parameters(socket: WebSocket) -> dict[str, Any]:
    chosen = {}
    for name, text in socket.query_params.items():
        if name not in _PARAMETERS:
            raise OptionError(f"no parameter is called {name!r}: use {', '.join(_PARAMETERS)}")
        try:
            chosen[name] = _PARAMETERS[name](text)
        except ValueError:
            raise OptionError(f"{name} must be a number, not {text!r}") from None
    chosen.pop("token", None)
    return chosen


async def _send(socket: WebSocket, turns: Iterable[Turn]) -> None:
    for turn in turns:
        await socket.send_json({"start": turn.start, "end": turn.end, "speaker": turn.speaker})


async def _refuse(socket: WebSocket, code: int, reason: str) -> None:
    await socket.send_json({"error": reason})
    await socket.close(code, reason.encode()[:123].decode(errors="ignore"))  # RFC 6455's limit
