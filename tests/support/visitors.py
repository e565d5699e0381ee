"""A teacher or a student who uses the pages' forms over HTTP, with no script."""

import csv
import io
from urllib.parse import parse_qsl, urljoin, urlsplit

import requests
from bs4 import BeautifulSoup

from tests.support.examples import READING


class Visitor:
    def __init__(self, lms, user):
        self.lms, self.user, self.headers = lms, user, {}

    def log_in(self):
        """Return the state and the nonce."""
        reply = requests.get(self.lms.login_url(self.user), headers=self.headers)
        self.headers = {"Cookie": reply.headers["Set-Cookie"].partition(";")[0]}
        link = BeautifulSoup(reply.text, "html.parser").find(id="login")["href"]
        query = dict(parse_qsl(urlsplit(link).query))
        return query["state"], query["nonce"]

    def post_launch(self, state, token, **more):
        self.send(
            "POST", f"{self.lms.tool_url}/lti/launch", {"state": state, "id_token": token} | more
        )
        self.home = self.reply.url.removesuffix("/setup")
        return self

    def launch(self, changes=None):
        state, nonce = self.log_in()
        return self.post_launch(
            state, self.lms.sign(self.lms.claims(self.user, nonce) | (changes or {}))
        )

    def send(self, method, url, data=None, files=None):
        self.reply = requests.request(
            method, url, data=data, files=files, headers=self.headers, allow_redirects=False
        )
        if self.reply.is_redirect:
            return self.send("GET", urljoin(url, self.reply.headers["Location"]))
        self.page = BeautifulSoup(self.reply.text, "html.parser")
        return self

    def open(self, path=""):
        return self.send("GET", self.home + path)

    def follow(self, text):
        return self.send("GET", urljoin(self.reply.url, self.page.find("a", string=text)["href"]))

    def press(self, label, file=None, **typed):
        """Send a button's form as a browser would."""
        buttons = [b for b in self.page.select("button") if b.text.startswith(label)]
        assert buttons, self.text
        form, fields = buttons[0].find_parent("form"), {}
        for control in (*form.select("input,textarea,select"), buttons[0]):
            if control.name == "select":
                value = (control.select_one("[selected]") or control.option)["value"]
            elif control.name == "textarea":
                value = control.text.removeprefix("\n").replace("\n", "\r\n")
            else:
                value = control.get("value", "")
            is_off = control.get("type") == "checkbox" and not control.has_attr("checked")
            if control.get("name") and not (is_off or control.has_attr("disabled")):
                fields[control["name"]] = value
        fields.pop("file", None)
        url = urljoin(self.reply.url, form.get("action", ""))
        return self.send("POST", url, fields | typed, file and {"file": file})

    @property
    def text(self):
        return " ".join(self.page.body.get_text().split())

    @property
    def problem(self):
        return self.reply.status_code, self.page.select_one("[role=alert]").text

    def set_up(self, **rules):
        return self.press("Find", title="Bees", reading=READING).press("Save", **rules)

    def submit(self, text):
        return self.open().press("Submit", text=text)

    def grade(self, name, button="Save and release", **typed):
        return self.open().follow(name).press(button, **typed)

    def rows(self):
        reply = requests.get(f"{self.home}/class.csv", headers=self.headers)
        table = csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig")))
        return {row["lms_user_id"]: row for row in table}
