"""What every page does: read its form, render a template, and show a failure."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote, urlsplit

import jinja2
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from gistmark_server.backend import Backend
from gistmark_server.pages import highlights
from gistmark_server.pages.errors import PageError, as_page_error
from gistmark_server.validation import LIMITS

LEVELS = ("", "Beginning", "Developing", "Proficient", "Advanced")

_MOST_BYTES = 16 << 20
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; "
    "connect-src 'self'; base-uri 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",  # A page's address is its key.
    "X-Content-Type-Options": "nosniff",
}
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__ or ""),
    autoescape=True,
    trim_blocks=True,
    undefined=jinja2.StrictUndefined,
    auto_reload=False,
)
_TEMPLATES.globals.update(LEVELS=LEVELS, LIMITS=LIMITS, highlights=highlights)
_TEMPLATES.filters.update(
    number=lambda value: "" if value is None else f"{round(value, 2):g}",
    moment=lambda seconds: f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M} UTC",
)


@dataclass
class Page:
    backend: Backend
    request: Request
    form: FormData

    def field(self, name: str) -> str:
        """Browsers send a line break as CRLF, but count it as one character."""
        value = self.form.get(name, self.request.query_params.get(name, ""))
        return value.replace("\r\n", "\n") if isinstance(value, str) else ""

    def lines(self, name: str) -> list[str]:
        return [line.strip() for line in self.field(name).split("\n") if line.strip()]

    @property
    def is_from_own_page(self) -> bool:
        origin = self.request.headers.get("origin", "")
        is_public = origin == self.backend.settings.public_url
        return is_public or urlsplit(origin).netloc == self.request.headers.get("host")

    async def render(self, template: str, status: int = 200, /, **values: Any) -> Response:
        html = await run_in_threadpool(_TEMPLATES.get_template(f"{template}.html").render, values)
        return HTMLResponse(html, status)


Handler = Callable[[Page], Awaitable[Response]]


def route(backend: Backend, path: str, handler: Handler, *methods: str) -> Route:
    async def answer(request: Request) -> Response:
        page = Page(backend, request, FormData())
        try:
            page.form = await _form_of(request)
            response = await handler(page)
        except ClientDisconnect:
            response = Response(status_code=400)
        except Exception as error:
            problem = as_page_error(error)
            # What was typed comes back, so that no failure costs a student their work.
            typed = page.field("text") if request.method == "POST" else ""
            response = await page.render("error", problem.status, error=str(problem), typed=typed)
        finally:
            await page.form.close()
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    return Route(path, answer, methods=methods or ["GET"])


def see(path: str) -> Response:
    return RedirectResponse(path, 303)


def download(content: bytes | str, media_type: str, name: str) -> Response:
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}
    return Response(content, media_type=media_type, headers=headers)


async def _form_of(request: Request) -> FormData:
    if request.method != "POST":
        return FormData()
    received = 0

    async def receive() -> Any:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        if received > _MOST_BYTES:
            raise PageError(413, f"A form and its file can have at most {_MOST_BYTES >> 20} MB.")
        return message

    return await Request(request.scope, receive).form(
        max_files=1, max_fields=50, max_part_size=_MOST_BYTES
    )
