"""A websocket that closes when its session is no longer authorized."""

import asyncio
from collections.abc import Callable

from starlette.concurrency import run_in_threadpool
from starlette.types import Message, Receive, Send

from .state import POLL_SECONDS

_POLICY_VIOLATION = 1008


class AuthorizedWebSocket:
    """Calls `is_authorized` before each incoming message, and every `POLL_SECONDS` while idle."""

    def __init__(self, receive: Receive, send: Send, is_authorized: Callable[[], bool]) -> None:
        self._receive = receive
        self._send = send
        self._is_authorized = is_authorized
        self._closed = False

    async def receive(self) -> Message:
        receive_task = asyncio.ensure_future(self._receive())
        try:
            while True:
                done, _pending = await asyncio.wait([receive_task], timeout=POLL_SECONDS)
                if done and receive_task.result()["type"] != "websocket.receive":
                    return receive_task.result()
                if not await run_in_threadpool(self._is_authorized):
                    await self.send({"type": "websocket.close", "code": _POLICY_VIOLATION})
                    return {"type": "websocket.disconnect", "code": _POLICY_VIOLATION}
                if done:
                    return receive_task.result()
        finally:
            receive_task.cancel()

    async def send(self, event: Message) -> None:
        if not self._closed:
            self._closed = event["type"] == "websocket.close"
            await self._send(event)
