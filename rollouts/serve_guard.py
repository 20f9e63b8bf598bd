"""Guards OpenEnv's routes. It decides who may connect, to which routes, and how long a connection may stay idle."""

import asyncio
import hmac
import ipaddress
import json
from collections.abc import Awaitable, Callable, MutableMapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

TOKEN_VARIABLE = "ASSAY_TOKEN"

# The types of ASGI, the interface between a Python web server and its application.
Event = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Event]]
Send = Callable[[Event], Awaitable[None]]
App = Callable[[Event, Receive, Send], Awaitable[None]]


def address_of(host: str, token: str | None) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
    """Returns the address to listen on. Any address but a loopback one is refused unless there is a token."""
    try:
        address = ipaddress.ip_address("127.0.0.1" if host.lower() == "localhost" else host)
    except ValueError:
        raise ValueError(f"the host must be an IP address of this machine, or localhost, not {host!r}") from None
    if not address.is_loopback and not token:
        raise ValueError(f"other machines could run code here through {host}, so put a secret in {TOKEN_VARIABLE}")
    return address


@dataclass(frozen=True)
class Guard:
    """Lets only GET requests and the `/ws` WebSocket through, because OpenEnv's other routes ignore the cap on
    episodes.

    It also closes idle connections. OpenEnv's own time-out frees the slot, but lets the connection go on playing.
    """

    app: App
    token: str | None = field(repr=False)
    idle_seconds: float

    async def __call__(self, scope: Event, receive: Receive, send: Send) -> None:
        if refusal := self._refusal(scope):
            await _refuse(scope, send, *refusal)
        elif scope["type"] == "websocket":
            await self._converse(scope, receive, send)
        else:
            await self.app(scope, receive, send)

    def _refusal(self, scope: Event) -> tuple[int, str] | None:
        headers = dict(scope["headers"])
        if self.token:
            scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
            if scheme.lower() != b"bearer" or not hmac.compare_digest(given.strip(), self.token.encode()):
                return 401, "Send the server's token, as the header 'Authorization: Bearer TOKEN'."
        elif b"origin" in headers:
            # Any page in a browser on this machine can reach a loopback address.
            return 403, f"A web page may connect only to a server that has a token; set {TOKEN_VARIABLE}."
        if scope["path"] != "/ws" if scope["type"] == "websocket" else scope["method"] != "GET":
            return 405, "Episodes are played on the WebSocket at /ws."
        return None

    async def _converse(self, scope: Event, receive: Receive, send: Send) -> None:
        async def send_if_connected(event: Event) -> None:
            # A client may die during a step. The next `receive` tells OpenEnv so.
            with suppress(OSError):
                await send(event)

        async def receive_in_time() -> Event:
            try:
                async with asyncio.timeout(self.idle_seconds):
                    return await receive()
            except TimeoutError:
                reason = f"The episode expired after {self.idle_seconds:g} seconds without a message."
                error = {"type": "error", "data": {"message": reason, "code": "SESSION_ERROR"}}
                await send_if_connected({"type": "websocket.send", "text": json.dumps(error)})
                return {"type": "websocket.disconnect", "code": 1000}

        await self.app(scope, receive_in_time, send_if_connected)


async def _refuse(scope: Event, send: Send, status: int, reason: str) -> None:
    kind = "websocket.http.response" if scope["type"] == "websocket" else "http.response"
    await send({"type": f"{kind}.start", "status": status, "headers": [(b"content-type", b"text/plain")]})
    await send({"type": f"{kind}.body", "body": reason.encode()})
