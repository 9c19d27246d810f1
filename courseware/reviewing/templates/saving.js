// Every request joins one line, so that saves are never reordered.
const TYPING = 150; // ms without a key, after which text is saved
const $ = (selector) => document.querySelector(selector);
const $$ = (selector) => [...document.querySelectorAll(selector)];
const unsaved = new Set(); // forms whose last change has not reached the gradebook
const failed = new Map(); // by form, the save that did not get through
let line = Promise.resolve();

function inTurn(action) {
  line = line.then(action).catch((error) => {
    $("#status").textContent = unsaved.size ? "Not saved" : "";
    warn(unsaved.size ? `Not saved. ${error.message}` : error.message);
  });
}

function warn(text) {
  $("#trouble span").textContent = text;
  $("#trouble").hidden = !text;
  $("#retry").hidden = !failed.size;
}

async function ask(address, body) {
  const slow = setTimeout(() => warn(body ? "Not saved yet: still trying." : "Still waiting."), 3000);
  try {
    const options = body && { method: "POST", body: JSON.stringify(body) };
    const response = await fetch(address, options).catch(() => {
      throw new Error("The server cannot be reached. When it is back, press Enter to try again.");
    });
    const text = await response.text();
    const isRefused = response.status < 500, isConflict = response.status === 409;
    if (!response.ok) throw Object.assign(new Error(text), { isRefused, isConflict });
    return text;
  } finally {
    clearTimeout(slow);
  }
}

const contents = (form) => JSON.stringify([...new FormData(form)]);

async function post(form, address, body, again) {
  const sent = contents(form);
  unsaved.add(form);
  failed.delete(form);
  $("#status").textContent = "Saving…";
  const reply = await ask(address, { ...body, version: form.dataset.version }).catch((error) => {
    if (!error.isRefused) failed.set(form, again);
    throw error;
  });
  const saved = JSON.parse(reply || "{}");
  form.dataset.version = saved.version;
  if (contents(form) === sent) unsaved.delete(form);
  $("#status").textContent = unsaved.size ? "Not all saved yet" : "Saved";
  if (unsaved.size <= unsaved.has(form)) warn(""); // unless another form is still in trouble
  return saved;
}

function retry(except) {
  for (const [form, again] of failed) if (form !== except) inTurn(() => failed.has(form) && again());
}

function numberIn(box, ifEmpty) {
  const text = box?.value.trim().replace(",", ".").replace("−", "-");
  if (!text && ifEmpty !== undefined) return ifEmpty;
  if (!/^[-+]?(\d+\.?\d*|\.\d+)$/.test(text)) throw new Error("Give a number, such as 1.5.");
  return Number(text);
}

function afterTyping(form, action, delay = TYPING) {
  unsaved.add(form);
  $("#status").textContent = "Not saved yet";
  clearTimeout(form.timer);
  form.timer = setTimeout(() => inTurn(() => unsaved.has(form) && action()), delay);
}

addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
addEventListener("submit", (event) => event.preventDefault());
$("#retry").onclick = () => retry();
