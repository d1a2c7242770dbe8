"""The sign-in and sign-out routes, and the session cookie."""

import asyncio
import math
import re
from urllib.parse import parse_qsl, quote, urlencode

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import URL
from starlette.requests import HTTPConnection, Request
from starlette.responses import RedirectResponse, Response

from ..auth.accounts import hash_token, normalize_login
from ..auth.users import User
from ..i18n import Message, message, plural_message
from .exposure import is_encrypted
from .state import NO_KEY, ServerState
from .status_pages import LANGUAGE_PARAMETER, render_status_page
from .throttle import LoginThrottle

SIGN_IN_PATH = "/sign-in"
SIGN_OUT_PATH = "/sign-out"
EXPIRED_HEADER = "x-tierwise-expired"
"""Marks a 401 response to a sign-in that has expired, as opposed to one that was ended."""

_MAX_FORM_BYTES = 4096
# A browser reads "//host" and "/\host" as another site, even with a tab or a line break inside.
_LOCAL_PATH_PATTERN = re.compile(r"/(?![/\\])[!-~]*")


def get_cookie_name(request: HTTPConnection) -> str:
    """A browser shares cookies between the ports of one host, so the name holds the port."""
    port = re.search(r":([0-9]+)$", request.headers.get("host", ""))
    return f"tierwise-{port[1]}" if port else "tierwise"


def set_cookie(request: Request, response: Response, token: str) -> None:
    response.set_cookie(
        get_cookie_name(request), token, httponly=True, secure=is_encrypted(request)
    )


def sanitize_path(path: str) -> str:
    """`path` if a redirect to it stays on this server, else the root."""
    return path if _LOCAL_PATH_PATTERN.fullmatch(path) else "/"


def get_session_key(request: HTTPConnection) -> str:
    token = request.cookies.get(get_cookie_name(request))
    return hash_token(token) if token else NO_KEY


def request_sign_in(request: Request) -> Response:
    if request.method != "GET" or "text/html" not in request.headers.get("accept", ""):
        return render_status_page(
            request, 401, message("You are signed out. Reload the page to sign in.")
        )
    path, query = quote(request.scope["path"]), request.scope["query_string"].decode("latin-1")
    fields = {"next": f"{path}?{query}" if query else path}
    if LANGUAGE_PARAMETER in request.query_params:
        fields[LANGUAGE_PARAMETER] = request.query_params[LANGUAGE_PARAMETER]
    return RedirectResponse(f"{SIGN_IN_PATH}?{urlencode(fields)}", 303)


class LoginHandler:
    def __init__(self, state: ServerState) -> None:
        self._accounts = state.accounts
        self._name_throttle = LoginThrottle(allowed_failures=3)
        # The limit is higher, because a whole committee may share one IP address.
        self._address_throttle = LoginThrottle(allowed_failures=30)
        # Serializes attempts, which throttles concurrent guesses and bounds Argon2's memory use.
        self._attempt_lock = asyncio.Lock()

    async def sign_in(self, request: Request, user: User | None) -> Response:
        redirect_path = _get_redirect_path(request)
        if request.method != "POST":
            if user:
                return RedirectResponse(redirect_path, 303)
            return render_status_page(request, 200, form="in", next=redirect_path)
        form = await _read_form(request)
        name = form.get("name", "")

        def render_error(status: int, error: Message) -> Response:
            return render_status_page(
                request, status, error, form="in", next=redirect_path, name=name
            )

        login, address = normalize_login(name), request.client.host if request.client else ""
        async with self._attempt_lock:
            name_delay = self._name_throttle.get_delay(login)
            if delay := max(name_delay, self._address_throttle.get_delay(address)):
                return render_error(429, _describe_delay(math.ceil(delay)))
            token = await run_in_threadpool(self._accounts.sign_in, name, form.get("password", ""))
            if token is None:
                self._name_throttle.record_failure(login)
                self._address_throttle.record_failure(address)
                return render_error(401, message("The name or the password is wrong."))
            self._name_throttle.reset_failures(login)
        await run_in_threadpool(self._accounts.sign_out, get_session_key(request))
        response = RedirectResponse(redirect_path, 303)
        set_cookie(request, response, token)
        return response

    async def sign_out(self, request: Request) -> Response:
        if request.method != "POST":
            return render_status_page(request, 200, form="out")
        await run_in_threadpool(self._accounts.sign_out, get_session_key(request))
        response = RedirectResponse(SIGN_IN_PATH, 303)
        response.delete_cookie(get_cookie_name(request))
        return response


def _get_redirect_path(request: Request) -> str:
    path = sanitize_path(request.query_params.get("next", ""))
    if language := request.query_params.get(LANGUAGE_PARAMETER):
        return str(URL(path).include_query_params(**{LANGUAGE_PARAMETER: language}))
    return path


async def _read_form(request: Request) -> dict[str, str]:
    """Parse the unauthenticated body, or return {} if it exceeds `_MAX_FORM_BYTES`."""
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > _MAX_FORM_BYTES:
            return {}
    return dict(parse_qsl(body.decode(errors="replace")))


def _describe_delay(seconds: int) -> Message:
    return plural_message(
        "Too many wrong passwords. Try again in {count} second.",
        "Too many wrong passwords. Try again in {count} seconds.",
        seconds,
    )
