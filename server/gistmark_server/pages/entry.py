"""The ways in from a platform: registration, the OpenID login, and the launch."""

import logging
import secrets
from urllib.parse import urlencode

from itsdangerous import BadData
from sqlalchemy import Connection
from starlette.concurrency import run_in_threadpool
from starlette.responses import JSONResponse, Response

from gistmark_jobs.records import digest
from gistmark_server.classroom import activities, learners
from gistmark_server.lti import keys, launches, platforms, registration
from gistmark_server.lti.errors import LtiError
from gistmark_server.lti.launches import LOGIN_SECONDS, Launch, Verifier
from gistmark_server.pages.errors import PageError
from gistmark_server.pages.page import Page, see
from gistmark_server.pages.visits import COOKIE, Visit, browser_of

logger = logging.getLogger(__name__)

_LOGIN_FIELDS = "iss", "client_id", "login_hint", "lti_message_hint"


async def key_set(page: Page) -> Response:
    return JSONResponse((await page.backend.read(keys.load)).key_set())


async def register(page: Page) -> Response:
    """Only a POST spends the invitation, so that a mail scanner's visit does not."""
    backend, token = page.backend, page.request.path_params["invitation"]
    await backend.read(platforms.find_invitation, token)
    url, registration_token = page.field("openid_configuration"), page.field("registration_token")
    if not url:
        raise PageError(400, "Paste this address into your LMS, as the tool's registration URL.")
    if page.request.method != "POST":
        return await page.render("register", is_done=False)
    invitation = await backend.write(platforms.take_invitation, token)
    try:
        platform = await run_in_threadpool(
            registration.register_with, backend.settings, url, registration_token
        )
        await backend.write(platforms.register_invited, platform, invitation.tenant)
    except Exception:
        await backend.write(platforms.keep_invitation, invitation)
        raise
    logger.info(
        "A platform registered", extra={"platform": platform.id, "tenant": invitation.tenant}
    )
    return await page.render("register", is_done=True)


async def log_in(page: Page) -> Response:
    """It stores nothing, as anyone can call it: the state is signed instead."""
    given = {name: value for name in _LOGIN_FIELDS if (value := page.field(name))}
    if "iss" not in given or "login_hint" not in given:
        raise PageError(400, "This address is for an LMS. Open the activity from your course.")
    platform = await page.backend.read(platforms.find, given["iss"], given.get("client_id", ""))
    signer = (await page.backend.read(keys.load)).signer("login")
    cookie = page.request.cookies.get(COOKIE, "")
    cookie = cookie if cookie.isascii() and cookie.isalnum() else secrets.token_hex(16)
    nonce = secrets.token_urlsafe(24)
    question = {name: value for name, value in given.items() if name != "iss"} | {
        "scope": "openid",
        "response_type": "id_token",
        "response_mode": "form_post",
        "prompt": "none",
        "client_id": platform.client_id,
        "redirect_uri": f"{page.backend.settings.public_url}{registration.LAUNCH_PATH}",
        "nonce": nonce,
        "state": signer.dumps([platform.id, nonce, digest(cookie), given]),
    }
    url = platform.auth_url + ("&" if "?" in platform.auth_url else "?") + urlencode(question)
    response = await page.render("login", url=url, nonce=nonce)
    # Starlette writes Partitioned only from Python 3.14 on.
    attributes = "Path=/; Secure; HttpOnly; SameSite=None; Partitioned"
    response.headers["Set-Cookie"] = f"{COOKIE}={cookie}; {attributes}"
    return response


async def launch(verifier: Verifier, page: Page) -> Response:
    try:
        return await _launch(verifier, page)
    except LtiError:
        page.backend.metrics.launches.labels("refused").inc()
        raise


async def _launch(verifier: Verifier, page: Page) -> Response:
    if page.field("error"):
        raise LtiError(f"The LMS did not log you in ({page.field('error')[:100]}).")
    tool_keys = await page.backend.read(keys.load)
    try:
        state = tool_keys.signer("login").loads(page.field("state"), LOGIN_SECONDS)
    except BadData:
        raise LtiError("The login has expired. Open the activity again from the course.") from None
    platform_id, nonce, browser, login = state
    platform = await page.backend.read(platforms.get, platform_id)
    verified = await run_in_threadpool(verifier.verify, platform, page.field("id_token"), nonce)
    # A launch counts only in the browser that began it, or one person could log another in.
    # With no cookie, our own page looks for the nonce in the frame's storage.
    if browser != browser_of(page):
        if not (page.field("confirmed") and page.is_from_own_page):
            fields = {name: page.field(name) for name in ("id_token", "state")}
            retry = f"{registration.LOGIN_PATH}?{urlencode(login)}"
            return await page.render("confirm", fields=fields, nonce=nonce, retry=retry)
        browser = ""
    activity_id = await page.backend.write(_admit, verified, nonce)
    page.backend.metrics.launches.labels("admitted").inc()
    return see(
        Visit(activity_id, verified.learner_id, verified.is_teacher, browser).path(tool_keys)
    )


def _admit(connection: Connection, verified: Launch, nonce: str) -> str:
    tenant = platforms.tenant_of(connection, verified.platform, verified.deployment_id)
    if verified.deep_link is not None:
        if not verified.is_teacher:
            raise LtiError("Only a teacher can add an activity.")
        registration.checked_url(str(verified.deep_link.get("deep_link_return_url")))
    launches.spend_nonce(connection, nonce)
    activity = activities.for_launch(connection, tenant, verified)
    if not verified.is_teacher:
        learners.enrol(connection, activity, verified)
    return activity.id
