"""Moodle and Canvas, simulated from their documents and source. Neither is run."""

import html
import json
import threading
import time
import uuid
from contextlib import suppress
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
import requests
from cryptography.hazmat.primitives.asymmetric import rsa

CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
ROLE = "http://purl.imsglobal.org/vocab/lis/v2/"
SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/"
ENDPOINT = "https://purl.imsglobal.org/spec/lti-ags/claim/endpoint"
DEEP_LINKING = "https://purl.imsglobal.org/spec/lti-dl/claim/"
TOOL = "https://purl.imsglobal.org/spec/lti-tool-configuration"


def new_key():
    return rsa.generate_private_key(65537, 2048)


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        url, lms = urlsplit(self.path), self.server.lms
        self.query = dict(parse_qsl(url.query))
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        lms.requests.append(url.path)
        name = url.path.rpartition("/")[2]
        status, content = (503, {}) if lms.is_down else getattr(lms, f"on_{name}")(self)
        is_page = isinstance(content, str)
        self.send_response(status)
        self.send_header("Content-Type", "text/html" if is_page else "application/json")
        self.end_headers()
        with suppress(OSError):
            self.wfile.write((content if is_page else json.dumps(content)).encode())

    do_GET = do_POST = answer

    def log_message(self, *arguments):
        pass


class Lms:
    family = line_item_query = ""

    def __init__(self, tool_url):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.lms, self.tool_url = self, tool_url
        self.url = self.issuer = f"http://127.0.0.1:{self._server.server_port}"
        self.client_id, self.key, self.key_id = uuid.uuid4().hex, new_key(), "first"
        self.scopes = [f"{SCOPE}score", f"{SCOPE}result.readonly"]
        self.requests, self.tokens, self.custom = [], set(), {}
        self.grades, self.updated, self.posts = {}, {}, []
        self.is_down = self.loses_replies = False
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def register_options(self, deployment="1"):
        return [
            *("--issuer", self.issuer, "--client-id", self.client_id),
            *("--deployment-id", deployment, "--auth-url", f"{self.url}/auth"),
            *("--token-url", f"{self.url}/token", "--jwks-url", f"{self.url}/jwks"),
        ]

    def registration_query(self):
        return urlencode({"openid_configuration": f"{self.url}/openid", "registration_token": "r"})

    def login_url(self, user):
        query = {"iss": self.issuer, "client_id": self.client_id, "login_hint": user}
        return f"{self.tool_url}/lti/login?{urlencode(query)}"

    def roles(self, user):
        return [f"{ROLE}membership#{'Instructor' if user.startswith('teacher') else 'Learner'}"]

    def claims(self, user, nonce):
        return {
            "iss": self.issuer,
            "aud": self.client_id,
            "sub": user,
            "name": user.capitalize(),
            "nonce": nonce,
            **dict.fromkeys(("iat", "nbf"), int(time.time()) + 20),  # Its clock runs ahead.
            "exp": int(time.time()) + 60,
            f"{CLAIM}version": "1.3.0",
            f"{CLAIM}message_type": "LtiResourceLinkRequest",
            f"{CLAIM}deployment_id": "1",
            f"{CLAIM}roles": self.roles(user),
            f"{CLAIM}context": {"id": "course"},
            f"{CLAIM}resource_link": {"id": "link"},
            f"{CLAIM}custom": self.custom,
            ENDPOINT: {"lineitem": f"{self.url}/item{self.line_item_query}", "scope": self.scopes},
        }

    def deep_linking_claims(self):
        settings = {
            "deep_link_return_url": f"{self.url}/return",
            "accept_types": ["ltiResourceLink"],
            "accept_presentation_document_targets": ["iframe"],
            "data": "opaque",
        }
        return {
            f"{CLAIM}message_type": "LtiDeepLinkingRequest",
            f"{DEEP_LINKING}deep_linking_settings": settings,
        }

    def sign(self, claims):
        return jwt.encode(claims, self.key, "RS256", {"kid": self.key_id})

    def from_tool(self, token, audience):
        keys = jwt.PyJWKSet.from_dict(requests.get(f"{self.tool_url}/lti/jwks").json())
        key = keys[jwt.get_unverified_header(token)["kid"]]
        return jwt.decode(token, key, ["RS256"], audience=audience, issuer=self.client_id)

    def edit_grade(self, user, share):
        self.grades[user], self.updated[user] = share, time.time()

    def on_course(self, request):
        source = html.escape(self.login_url(request.query["user"]))
        return 200, f'<iframe name="tool" src="{source}" width="1200" height="700"></iframe>'

    def on_auth(self, request):
        query = request.query
        assert query["redirect_uri"] == f"{self.tool_url}/lti/launch"
        token = self.sign(self.claims(query["login_hint"], query["nonce"]))
        return 200, (
            f'<form method="post" action="{query["redirect_uri"]}">'
            f'<input name="id_token" value="{token}"><input name="state" value="{query["state"]}">'
            "</form><script>document.forms[0].submit()</script>"
        )

    def on_jwks(self, request):
        key = jwt.algorithms.RSAAlgorithm.to_jwk(self.key.public_key(), as_dict=True)
        return 200, {"keys": [key | {"kid": self.key_id, "alg": "RS256"}]}

    def on_openid(self, request):
        return 200, {
            "issuer": self.issuer,
            "authorization_endpoint": f"{self.url}/auth",
            "token_endpoint": f"{self.url}/token",
            "jwks_uri": f"{self.url}/jwks",
            "registration_endpoint": f"{self.url}/register",
            "https://purl.imsglobal.org/spec/lti-platform-configuration": {
                "product_family_code": self.family
            },
        }

    def on_register(self, request):
        if request.headers["Authorization"] != "Bearer r":
            return 401, {}
        self.registered = json.loads(request.body)
        return 200, self.registered | {"client_id": self.client_id}

    def on_token(self, request):
        form = dict(parse_qsl(request.body))
        self.from_tool(form["client_assertion"], f"{self.url}/token")
        if not set(form["scope"].split()) <= set(self.scopes):
            return 400, {"error": "invalid_scope"}
        self.tokens.add(token := uuid.uuid4().hex)
        return 200, {"access_token": token, "token_type": "Bearer", "expires_in": 3600}

    def refusal(self, request):
        if request.headers["Authorization"].removeprefix("Bearer ") not in self.tokens:
            return 401, {}
        return None

    def on_results(self, request):
        user = request.query["user_id"]
        found = [] if self.grades.get(user) is None else [self.grades[user]]
        # The column has a maximum of its own, and rounds.
        results = [
            {"userId": user, "resultScore": round(7 * s, 2), "resultMaximum": 7} for s in found
        ]
        return self.refusal(request) or (200, results)

    def on_scores(self, request):
        score = json.loads(request.body)
        user, stamp = score["userId"], datetime.fromisoformat(score["timestamp"]).timestamp()
        assert request.headers["Content-Type"] == "application/vnd.ims.lis.v1.score+json"
        if refusal := self.refusal(request) or self.score_refusal(user, stamp):
            return refusal
        self.posts.append(score)
        if self.takes(score):
            self.grades[user] = score["scoreGiven"] / score.get("scoreMaximum", 1)
            self.updated[user] = stamp
        return (504 if self.loses_replies else 200), {}


class Moodle(Lms):
    family, line_item_query = "moodle", "?type_id=7"

    def refusal(self, request):
        return super().refusal(request) if request.query.get("type_id") == "7" else (404, {})

    def score_refusal(self, user, stamp):
        return (409, {}) if int(stamp) <= int(self.updated.get(user, 0)) else None

    def takes(self, score):
        return score["gradingProgress"] == "FullyGraded"


class Canvas(Lms):
    family = "canvas"

    def __init__(self, tool_url):
        super().__init__(tool_url)
        self.issuer = "https://canvas.example"  # Hosted schools share one. It is never contacted.
        self.non_students, self.graded_by_hand = set(), set()

    def roles(self, user):
        """It adds the roles that a person has in other courses."""
        return [*super().roles(user), f"{ROLE}institution/person#Instructor"]

    def on_openid(self, request):
        if request.headers["Authorization"] != "Bearer r":
            return 401, {}
        status, configuration = super().on_openid(request)
        return status, configuration | {"authorization_server": "canvas.example"}

    def score_refusal(self, user, stamp):
        if user in self.non_students:
            return 422, {}
        return (400, {}) if stamp < self.updated.get(user, 0) else None

    def takes(self, score):
        extension = score.get("https://canvas.instructure.com/lti/submission", {})
        is_protected = extension.get("prioritize_non_tool_grade")
        # It does not ask who gave the score that is there.
        has_score = score["userId"] in self.graded_by_hand or self.grades.get(score["userId"])
        return not (is_protected and has_score)
