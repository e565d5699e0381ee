// Carries a launch through its steps. A frame that gets no cookies may still have its own storage.
const byId = (id) => document.getElementById(id);

function remembers(nonce, remember = false) {
  try {
    if (remember) sessionStorage.setItem(`login/${nonce}`, "begun");
    return sessionStorage.getItem(`login/${nonce}`) !== null;
  } catch {
    return false;
  }
}

if (byId("login")) {
  remembers(byId("login").dataset.nonce, true);
  location.replace(byId("login").href);
}
if (byId("confirm") && remembers(byId("confirm").dataset.nonce)) {
  byId("elsewhere").hidden = true;
  byId("confirm").submit();
}
byId("return")?.submit();
if (byId("registered")) (opener ?? parent).postMessage({ subject: "org.imsglobal.lti.close" }, "*");
