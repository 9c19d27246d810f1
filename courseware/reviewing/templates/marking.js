// One question at a time, by keyboard.
const GLANCE = 250; // ms: no person has seen an answer sooner
const PAUSE = 600; // ms: a shorter gap between keys is still the same run of typing
const BOXES = "textarea, [name=adjustment]";

function markQuestion() {
  const asked = new URLSearchParams(location.search), exercise = asked.get("exercise");
  const order = asked.has("every") ? { every: 1 } : {}; // as in the list of every answer
  const address = (page, more) => `${page}?${new URLSearchParams({ exercise, ...order, ...more })}`;
  const trail = JSON.parse(sessionStorage.getItem(exercise) || "[]"); // the answers seen, in order
  let form, key;
  let isTouched; // the mark has been set here, and not only the comment
  let isPaused; // after a conflict, typing saves nothing by itself
  let isLost; // the answer can no longer be marked here
  let unseenUntil = 0; // a key pressed before this was meant for another screen

  function draw(page, which) {
    $("main").innerHTML = page;
    [form, isTouched, isPaused, isLost] = [$("#scheme"), false, false, false];
    key = form?.dataset.answer;
    if (key && !which.key && trail.includes(key)) trail.splice(trail.indexOf(key), 1);
    if (key && !trail.includes(key)) trail.push(key);
    sessionStorage.setItem(exercise, JSON.stringify(trail));
    history.replaceState(null, "", address("question", key && { key }));
    unsaved.clear();
    failed.clear();
    warn("");
    $("#answer").focus();
    const rest = $("#rest");
    if (rest) inTurn(async () => rest.isConnected && (rest.outerHTML = await ask(rest.dataset.from)));
  }

  async function goTo(which) {
    const page = await ask(address("answer", which));
    const wasTyping = document.activeElement.matches("textarea");
    draw(page, which);
    unseenUntil = performance.now() + (wasTyping ? PAUSE : GLANCE);
  }

  // Show the answer as it now stands, but keep the focus and what has been typed.
  async function redraw(conflict) {
    const page = await ask(address("answer", { key })).catch((error) => {
      if (!error.isRefused) throw error;
      isLost = isPaused = true;
      throw new Error(`${error.message} Press → to go on.`);
    });
    const old = form, focused = document.activeElement;
    draw(page, { key });
    let news = `${conflict.message} This is how it stands now. Check it before you press Enter.`;
    for (const box of old.querySelectorAll(BOXES)) {
      const fresh = form[box.name];
      if (box.value !== box.defaultValue) {
        if (box.name === "comment" && ![box.defaultValue.trim(), ""].includes(fresh.value)) {
          news += `\nYour comment would replace this one: ${fresh.value}`;
        }
        fresh.value = box.value;
        isTouched ||= box.name !== "comment";
        unsaved.add(form);
      }
      if (box === focused) fresh.focus(), fresh.setSelectionRange(box.selectionStart, box.selectionEnd);
    }
    isPaused = true;
    unseenUntil = performance.now() + PAUSE;
    throw new Error(unsaved.size ? news : `Not saved. ${news}`);
  }

  async function save(finish = false) {
    if (!form) return {};
    unsaved.add(form);
    const ticks = $$(".item :checked").map((box) => Number(box.value));
    const hasMark = isTouched && ($(".item") || form.adjustment.value.trim());
    const comment = form.comment.value, adjustment = numberIn(form.adjustment, 0);
    const body = { key, ticks: hasMark ? ticks : null, adjustment, comment, finish };
    const typed = [...form.querySelectorAll(BOXES)].map((box) => [box, box.value]);
    const saved = await post(form, address("answer"), body, save).catch((error) => {
      if (error.isConflict) return redraw(error);
      throw error;
    });
    for (const [box, text] of typed) box.defaultValue = text;
    isPaused = false;
    $("#score").textContent = saved.score ?? "–";
    return saved;
  }

  // The 1 of a 10 is no mark, so a number waits until its box is left.
  const saveTyping = () => isPaused || document.activeElement === form.adjustment || save();

  async function finish() {
    if (!form) return $("#answer a")?.click();
    const saved = await save(true);
    if (saved.finished) return goTo({ after: key });
    if (saved.score === null) throw new Error(form.dataset.unmarked);
    form.comment.focus();
    throw new Error(form.dataset.unexplained);
  }

  async function move(step) {
    if (unsaved.size && !isLost) await save();
    const back = step < 0 ? { back: 1 } : {};
    if (order.every) return goTo({ after: key ?? "", ...back });
    for (let at = (key ? trail.indexOf(key) : trail.length) + step; trail[at]; at += step) {
      try {
        return await goTo({ key: trail[at], ...back });
      } catch (error) {
        if (!error.isRefused) throw error;
      }
    }
    if (step > 0) await goTo({ after: key ?? "" });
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

  // Typing that began before the screen changed goes on being unseen, until it pauses.
  function isUnseen({ timeStamp, key: pressed }) {
    if (timeStamp >= unseenUntil) return false;
    if (pressed?.length === 1) unseenUntil = Math.max(unseenUntil, timeStamp + PAUSE);
    return true;
  }

  // A key takes its meaning when its turn comes, for an earlier one may have opened a box.
  function take(event, name, letter) {
    const box = document.activeElement, isEarly = isUnseen(event);
    if (letter && box.matches(BOXES)) return type(box, letter);
    if (event.repeat) return;
    const isHarmless = name === "Escape" || (isPaused && name === "c") || (name.startsWith("Arrow") && !unsaved.size);
    if (isEarly && !isHarmless) {
      return isPaused || warn("Keys pressed before you could see this answer were ignored.");
    }
    return box === form?.earlier && name === "Enter" ? reuse() : press(name);
  }

  let waiting = 0;
  addEventListener("keydown", (event) => {
    const box = event.target, letter = event.key.length === 1 ? event.key : "";
    const name = /^Digit\d$/.test(event.code) ? event.code[5] : letter.toLowerCase() || event.key;
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (box.matches("a, summary, #retry") && name === "Enter") return;
    isUnseen(event);
    const isOurs = name === "Escape" || (name === "Enter" && !event.shiftKey);
    if (box.matches(`${BOXES}, select`) && !isOurs && !(waiting && letter)) return;
    if (!isOurs && !/^Arrow(Left|Right)$/.test(name) && !(letter && (waiting || letter !== " "))) return;
    event.preventDefault();
    waiting += 1;
    inTurn(async () => {
      try {
        await take(event, name, letter);
      } finally {
        waiting -= 1;
      }
    });
  });
  addEventListener("input", ({ target }) => {
    if (target.name === "earlier") return;
    isTouched ||= target.name !== "comment";
    if (target.name === "item") inTurn(() => target.isConnected && save());
    else afterTyping(form, saveTyping);
  });
  addEventListener("focusout", ({ target }) => {
    if (target.name === "adjustment") inTurn(() => unsaved.has(target.form) && saveTyping());
  });
  addEventListener("click", (event) => {
    const button = event.target.closest("footer button");
    if (button) inTurn(() => ($("#answer")?.focus(), take(event, button.dataset.key, "")));
    else if (event.target.matches("#scheme option")) inTurn(() => event.target.isConnected && reuse());
  });
  const first = asked.get("key") ? { key: asked.get("key") } : { every: "" };
  inTurn(async () => draw(await ask(address("answer", first)), first));
}

if ($("body.marking")) markQuestion();
