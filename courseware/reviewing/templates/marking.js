// One question at a time, by keyboard: the screen that the state machine drives.

class MarkingScreen {
  machine = new Marking(this);
  asked = new URLSearchParams(location.search);
  exercise = this.asked.get("exercise");
  order = this.asked.has("every") ? { every: 1 } : {}; // as in the list of every answer
  trail = JSON.parse(sessionStorage.getItem(this.exercise) || "[]"); // the answers seen, in order
  form; // null after the last answer
  key;

  address(page, more) {
    return `${page}?${new URLSearchParams({ exercise: this.exercise, ...this.order, ...more })}`;
  }

  async load(which) {
    return { page: await ask(this.address("answer", which)), isRevisit: Boolean(which.key) };
  }

  loadNext() {
    return this.load({ after: this.key ?? "" });
  }

  async loadBeside(by) {
    const { key, trail } = this, back = by < 0 ? { back: 1 } : {};
    if (this.order.every) return this.load({ after: key ?? "", ...back });
    for (let at = (key ? trail.indexOf(key) : trail.length) + by; trail[at]; at += by) {
      try {
        return await this.load({ key: trail[at], ...back });
      } catch (error) {
        if (!error.isRefused) throw error;
      }
    }
    return by > 0 || !key ? this.loadNext() : this.load({ key });
  }

  draw({ page, isRevisit }) {
    $("main").innerHTML = page;
    this.form = $("#scheme");
    const key = (this.key = this.form?.dataset.answer), trail = this.trail;
    if (key && !isRevisit && trail.includes(key)) trail.splice(trail.indexOf(key), 1);
    if (key && !trail.includes(key)) trail.push(key);
    sessionStorage.setItem(this.exercise, JSON.stringify(trail));
    history.replaceState(null, "", this.address("question", key && { key }));
    if (unsaved.size) $("#status").textContent = "";
    unsaved.clear();
    failed.clear();
    warn("");
    $("#answer").focus();
    const rest = $("#rest");
    if (rest) inTurn(async () => rest.isConnected && (rest.outerHTML = await ask(rest.dataset.from)));
  }

  // Show the answer as it now stands, but keep a comment that is being written. Returns the warning.
  async redraw(conflict) {
    const loaded = await this.load({ key: this.key }).catch((error) => {
      throw error.isRefused ? new Error(`${error.message} Press → to go on.`) : error;
    });
    const old = this.form.comment, isInComment = this.isInComment();
    this.draw(loaded);
    const fresh = this.form.comment;
    let news = `${conflict.message} This is how it stands now. Check it, and press Enter to save, or → to leave it.`;
    if (old.value !== old.defaultValue) {
      if (![old.defaultValue.trim(), ""].includes(fresh.value)) {
        news += `\nYour comment would replace this one: ${fresh.value}`;
      }
      fresh.value = old.value;
      this.edited(fresh);
    }
    if (isInComment) fresh.focus(), fresh.setSelectionRange(old.selectionStart, old.selectionEnd);
    return new Error(unsaved.size ? news : `Not saved. ${news}`);
  }

  async send(finish, again) {
    const form = this.form, ticks = $$(".item :checked").map((box) => Number(box.value));
    unsaved.add(form);
    const hasMark = form.marked.value && ($(".item") || form.adjustment.value.trim());
    const comment = form.comment.value, adjustment = numberIn(form.adjustment, 0);
    const body = { key: this.key, ticks: hasMark ? ticks : null, adjustment, comment, finish };
    const saved = await post(form, this.address("answer"), body, again);
    form.comment.defaultValue = comment;
    $("#score").textContent = saved.score ?? "–";
    return saved;
  }

  whyUnfinished(saved) {
    if (saved.score === null) return new Error(this.form.dataset.unmarked);
    this.form.comment.focus();
    return new Error(this.form.dataset.unexplained);
  }

  showStopped = (isStopped) => ($("#stopped").hidden = !isStopped);
  isUnsaved = () => unsaved.has(this.form);
  isInComment = () => document.activeElement.matches("textarea");
  // The 1 of a 10 is no mark, so a number waits until its box is left.
  isReadyToSave = () => this.isUnsaved() && document.activeElement !== this.form.adjustment;

  edited(input) {
    const isSaving = this.machine.state === "editing";
    if (input.name !== "comment") this.form.marked.value = "yes";
    if (input.name !== "comment" && !isSaving) $("#score").textContent = "?";
    afterTyping(this.form, () => this.machine.autosave(), input.name === "item" ? 0 : TYPING);
    if (!isSaving) $("#status").textContent = "Not saved until you press Enter";
  }

  tick(choose) {
    const boxes = $$(".item input");
    for (const box of boxes) box.checked = choose(box);
    this.edited(boxes[0]);
  }

  reuse() {
    const { earlier, comment } = this.form;
    comment.value = `${comment.value}\n${earlier.value}`.trim();
    $("#answer").focus();
    this.edited(comment);
  }

  press(name, time = performance.now()) {
    const kinds = { q: "look", Escape: "look", ArrowLeft: "step", ArrowRight: "step" }, form = this.form;
    if (!this.machine.admits(kinds[name] ?? "mark", time)) return;
    if (kinds[name] === "step") return this.machine.step(name === "ArrowLeft" ? -1 : 1);
    if (name === "q") return ($("#asked").hidden = !$("#asked").hidden);
    if (name === "Escape") return ($("#asked").hidden = true), $("#answer")?.focus();
    if (!form) return name === "Enter" && ($("#answer a") ? $("#answer a").click() : location.reload());
    if (name === "Enter") return document.activeElement === form.earlier ? this.reuse() : this.machine.finish();
    if (name === "c") return form.comment.focus(), form.comment.setSelectionRange(1e6, 1e6);
    if (name === "m") return form.adjustment.focus(), form.adjustment.select();
    if (name === "r" && form.earlier) return (form.earlier.selectedIndex = 0), form.earlier.focus();
    if (!$(".item") && /^[\d.]$/.test(name)) {
      form.adjustment.focus();
      form.adjustment.value = name;
      return this.edited(form.adjustment);
    }
    if ($(".item") && (name === "a" || name === "0")) return this.tick(() => name === "a");
    const box = $$(".item input").find((box) => box.dataset.key === name);
    if (box) this.tick((other) => (other === box ? !other.checked : other.checked));
  }

  // Text for a box is left to the browser, and is admitted at `beforeinput`.
  keyDown(event) {
    const { key, code, target } = event, isEnter = key === "Enter";
    if (isEnter && (event.ctrlKey || event.metaKey)) return this.machine.stop(false);
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (this.machine.isStopped) return event.preventDefault();
    if (isEnter && target.matches("a, summary, #retry")) return;
    const isAnywhere = key === "Escape" || (isEnter && !event.shiftKey);
    const isShortcut = /^(\S|ArrowLeft|ArrowRight)$/.test(key) && !target.matches("textarea, [name=adjustment], select");
    if (!isAnywhere && !isShortcut) return;
    event.preventDefault();
    const name = /^Digit\d$/.test(code) ? code[5] : key.length === 1 ? key.toLowerCase() : key;
    if (!event.repeat) this.press(name, event.timeStamp);
  }

  click(event) {
    const { target, timeStamp } = event, button = target.closest("footer button");
    if (button) {
      $("#answer")?.focus();
      this.press(button.dataset.key, timeStamp);
    } else if (target.matches("#stopped button")) {
      this.machine.stop(false);
    } else if (target.matches(".item input, #scheme option")) {
      if (!this.machine.admits("mark", timeStamp)) event.preventDefault();
      else if (target.matches("option")) this.reuse();
    }
  }

  start() {
    const machine = this.machine, key = this.asked.get("key");
    addEventListener("keydown", (event) => this.keyDown(event));
    addEventListener("click", (event) => this.click(event));
    addEventListener("beforeinput", (event) => machine.admits("text", event.timeStamp) || event.preventDefault());
    addEventListener("input", ({ target }) => target.name && this.edited(target));
    addEventListener("focusout", ({ target }) => target.name === "adjustment" && inTurn(() => machine.autosave()));
    $("#stopped").onmousedown = (event) => event.preventDefault(); // so that a box keeps the focus
    machine.start(key ? { key } : { every: "" });
  }
}

if ($("body.marking")) new MarkingScreen().start();
