// Saves the draft as it is typed, and shows feedback once it arrives.
const PAUSE_MS = 700;
const RETRY_MS = 5000;
const editor = document.getElementById("editor");
const check = document.getElementById("check");
let isEdited = false;

// What the server has yet to confirm outlasts a reload in the history, as a frame may have no storage.
function keep(unsaved) {
  try {
    history.replaceState({ unsaved, attempt: editor.attempt.value }, "");
  } catch {
    // Safari limits how often this is done.
  }
}

if (editor) {
  const status = document.getElementById("saved");
  let timer;
  let saving = Promise.resolve();

  const body = () => new URLSearchParams(new FormData(editor));
  const save = async () => {
    const text = editor.text.value;
    const reply = await fetch(editor.dataset.draft, { method: "POST", body: body() }).catch(() => null);
    if (text !== editor.text.value) return;
    status.textContent = reply?.ok ? "Draft saved." : "The draft is not saved. Keep a copy.";
    if (reply?.ok) keep(null);
    else if (!reply || reply.status >= 500) saveAfter(RETRY_MS);
  };
  const saveAfter = (ms) => {
    clearTimeout(timer);
    timer = setTimeout(() => (saving = saving.then(save)), ms);
  };

  editor.text.addEventListener("input", () => {
    isEdited = true;
    status.textContent = "";
    keep(editor.text.value);
    saveAfter(PAUSE_MS);
  });
  addEventListener("pagehide", () => {
    if (history.state?.unsaved) navigator.sendBeacon(editor.dataset.draft, body());
  });
  if (history.state?.unsaved && history.state.attempt === editor.attempt.value) {
    editor.text.value = history.state.unsaved;
    saveAfter(0);
  }
}

if (check) {
  const poll = setInterval(async () => {
    const reply = await fetch(`${check.href}/waiting`).catch(() => null);
    if (!reply?.ok || (await reply.json())) return;
    clearInterval(poll);
    // The page does not change under someone who is writing.
    if (isEdited) check.textContent = "Your feedback is ready";
    else location.replace(check.href);
  }, 3000);
}
