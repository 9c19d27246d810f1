"use strict";
// Everything that a person does joins one line, so that fast typing is never lost or reordered.
const $ = (selector) => document.querySelector(selector);
const $$ = (selector) => [...document.querySelectorAll(selector)];
const unsaved = new Set(); // forms whose last change has not reached the gradebook
let line = Promise.resolve();

function inTurn(action) {
  line = line.then(action).catch((error) => {
    $("#status").textContent = "";
    warn(unsaved.size ? `Not saved. ${error.message}` : error.message);
  });
}

function warn(text) {
  $("#trouble").textContent = text;
  $("#trouble").hidden = !text;
}

async function ask(address, body) {
  const slow = setTimeout(() => warn(body ? "Not saved yet: still trying." : "Still waiting."), 3000);
  try {
    const options = body && { method: "POST", body: JSON.stringify(body) };
    const response = await fetch(address, options).catch(() => {
      throw new Error("The server cannot be reached. When it is back, press Enter to try again.");
    });
    const text = await response.text();
    if (!response.ok) throw Object.assign(new Error(text), { isConflict: response.status === 409 });
    return text;
  } finally {
    clearTimeout(slow);
  }
}

const contents = (form) => JSON.stringify([...new FormData(form)]);

async function post(form, address, body) {
  const sent = contents(form);
  unsaved.add(form);
  $("#status").textContent = "Saving…";
  const saved = JSON.parse((await ask(address, { ...body, version: form.dataset.version })) || "{}");
  form.dataset.version = saved.version;
  if (contents(form) === sent) unsaved.delete(form);
  $("#status").textContent = unsaved.size ? "Not all saved yet" : "Saved";
  if (unsaved.size <= unsaved.has(form)) warn(""); // unless another form is still in trouble
  return saved;
}

function numberIn(box, ifEmpty) {
  const text = box.value.trim().replace(",", ".").replace("−", "-");
  if (!text && ifEmpty !== undefined) return ifEmpty;
  if (!/^[-+]?(\d+\.?\d*|\.\d+)$/.test(text)) throw new Error("Give a number, such as 1.5.");
  return Number(text);
}

function afterTyping(form, action) {
  unsaved.add(form);
  $("#status").textContent = "Saving…";
  clearTimeout(form.timer);
  form.timer = setTimeout(() => inTurn(() => unsaved.has(form) && action()), 150);
}

addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
addEventListener("submit", (event) => event.preventDefault());

function markQuestion() {
  const asked = new URLSearchParams(location.search), exercise = asked.get("exercise");
  const address = (page, more) => `${page}?${new URLSearchParams({ exercise, ...more })}`;
  const trail = JSON.parse(sessionStorage.getItem(exercise) || "[]"); // the answers seen, in order
  let form, key, isTouched; // touched: the mark has been set here, and not only the comment

  async function show(which) {
    $("main").innerHTML = await ask(address("answer", which));
    [form, isTouched] = [$("#scheme"), false];
    key = form?.dataset.answer;
    if (key && !which.key && trail.includes(key)) trail.splice(trail.indexOf(key), 1);
    if (key && !trail.includes(key)) trail.push(key);
    sessionStorage.setItem(exercise, JSON.stringify(trail));
    history.replaceState(null, "", address("question", key && { key }));
    unsaved.clear();
    warn("");
    $("#answer").focus();
  }

  async function save(finish = false) {
    if (!form) return {};
    unsaved.add(form);
    const ticks = $$(".item :checked").map((box) => Number(box.value));
    const hasMark = isTouched && ($(".item") || form.adjustment.value.trim());
    const comment = form.comment.value, adjustment = numberIn(form.adjustment, 0);
    try {
      const body = { key, ticks: hasMark ? ticks : null, adjustment, comment, finish };
      const saved = await post(form, address("answer"), body);
      $("#score").textContent = saved.score ?? "–";
      return saved;
    } catch (error) {
      if (!error.isConflict) throw error;
      const yours = comment === form.comment.defaultValue ? "" : `\nYour comment was: ${comment}`;
      await show({ key }).catch(() => show({ after: key }));
      throw new Error(`Not saved. ${error.message} This is how it stands now.${yours}`);
    }
  }

  async function finish() {
    if (!form) return $("#answer a")?.click();
    const saved = await save(true);
    if (saved.finished) return show({ after: key });
    if (saved.score !== null) {
      form.comment.focus();
      throw new Error("An adjustment needs a reason. Write it as the comment, then press Enter.");
    }
    throw new Error(`This has no mark yet. ${$(".item") ? "Press 0 if no item is earned, or" : "Type one, or press"} → to skip it.`);
  }

  async function move(step) {
    if (unsaved.size) await save();
    const to = trail[(key ? trail.indexOf(key) : trail.length) + step];
    if (to) await show({ key: to });
    else if (step > 0) await show({ after: key ?? "" });
  }

  function tick(choose) {
    $$(".item input").forEach((box) => (box.checked = choose(box)));
    isTouched = true;
    return save();
  }

  function reuse() {
    if (!form.earlier.value) return;
    form.comment.value = `${form.comment.value}\n${form.earlier.value}`.trim();
    $("#answer").focus();
    return save();
  }

  function press(name) {
    const focus = (box) => (box?.focus(), box?.select?.());
    if (name === "Enter") return finish();
    if (name === "ArrowLeft" || name === "ArrowRight") return move(name === "ArrowLeft" ? -1 : 1);
    if (name === "q") return ($("#asked").hidden = !$("#asked").hidden);
    if (name === "Escape") return ($("#asked").hidden = true), $("#answer").focus();
    if (!form) return;
    if (name === "c") return form.comment.focus(), form.comment.setSelectionRange(1e6, 1e6);
    if (name === "m") return focus(form.adjustment);
    if (name === "r" && form.earlier) return (form.earlier.selectedIndex = 0), focus(form.earlier);
    if (!$(".item") && /^[\d.]$/.test(name)) {
      if (document.activeElement !== form.adjustment) form.adjustment.value = "";
      form.adjustment.focus();
      return type(form.adjustment, name);
    }
    if ($(".item") && (name === "a" || name === "0")) return tick(() => name === "a");
    const box = $$(".item input").find((box) => box.dataset.key === name);
    if (box) return tick((other) => other.checked !== (other === box));
  }

  function type(box, text) {
    box.setRangeText(text, box.selectionStart, box.selectionEnd, "end");
    box.dispatchEvent(new Event("input", { bubbles: true }));
  }

  // A key takes its meaning when its turn comes, for an earlier one may have opened a box.
  function take(name, letter) {
    const box = document.activeElement;
    if (box === form?.earlier && name === "Enter") return reuse();
    if (letter && box.matches("textarea, [name=adjustment]")) return type(box, letter);
    return press(name);
  }

  let waiting = 0;
  addEventListener("keydown", (event) => {
    const box = event.target, letter = event.key.length === 1 ? event.key : "";
    const name = /^Digit\d$/.test(event.code) ? event.code[5] : letter.toLowerCase() || event.key;
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (box.matches("a, summary") && name === "Enter") return;
    const isOurs = name === "Escape" || (name === "Enter" && !event.shiftKey);
    if (box.matches("textarea, select, [name=adjustment]") && !isOurs && !(waiting && letter)) return;
    if (!isOurs && !/^Arrow(Left|Right)$/.test(name) && !(letter && (waiting || letter !== " "))) return;
    event.preventDefault();
    if (event.repeat && !letter) return;
    waiting += 1;
    inTurn(async () => {
      try {
        await take(name, letter);
      } finally {
        waiting -= 1;
      }
    });
  });
  addEventListener("input", ({ target }) => {
    if (target.name === "earlier") return;
    isTouched ||= target.name !== "comment";
    if (target.name === "item") inTurn(() => save());
    else afterTyping(form, () => /^[-+.]$/.test(form.adjustment.value) || save());
  });
  addEventListener("click", ({ target }) => {
    const button = target.closest("footer button");
    if (button) inTurn(() => ($("#answer")?.focus(), press(button.dataset.key)));
    else if (target.matches("#scheme option")) inTurn(reuse);
  });
  const first = asked.get("key");
  inTurn(() => show(first ? { key: first } : {}));
}

async function decide(form, choice) {
  unsaved.add(form);
  const body = { comment: choice === "tests" ? "" : form.comment.value };
  if (choice) body.mark = choice === "tests" ? null : numberIn(form.mark);
  form.querySelector("output").textContent = "Not saved";
  const saved = await post(form, form.dataset.to, body).catch((error) => {
    throw error.isConflict ? new Error(`${error.message} Reload to see how it stands.`) : error;
  });
  if (choice === "tests") [form.mark.value, form.comment.value] = [saved.score, ""];
  form.querySelector("output").textContent = saved.finished ? "Saved" : "Open: give it a mark";
}

for (const form of $$("form.decision")) {
  let isRetyped = false;
  const save = () => decide(form, isRetyped ? "mark" : "");
  form.oninput = ({ target }) => ((isRetyped ||= target === form.mark), afterTyping(form, save));
  form.onsubmit = ({ submitter }) => ((isRetyped = false), inTurn(() => decide(form, submitter.value)));
}
$("#all-tests")?.addEventListener("click", () => $$("#open [value=tests]").forEach((b) => b.click()));

for (const form of $$("form.link, #group")) {
  form.onsubmit = ({ submitter }) => inTurn(async () => {
    if (form.id === "group") {
      const ticked = $$("[name=member]:checked").map((box) => [box.value, box.dataset.version]);
      const body = { versions: Object.fromEntries(ticked), mark: numberIn(form.mark), reason: form.reason.value };
      await post(form, form.dataset.to, body);
    } else {
      await post(form, "link", { name: form.marker.value, withdraw: submitter.value === "withdraw" });
    }
    location.reload();
  });
}
if ($("body.marking")) markQuestion();
