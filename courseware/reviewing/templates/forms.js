// The lecturer's forms. A mark in one is sent only by Enter or a button, never as it is typed.
function advise(error) {
  throw error.isConflict ? new Error(`${error.message} Reload to see how it stands.`) : error;
}

const isRetyped = (box) => box.value !== box.defaultValue;

async function decide(form, choice) {
  const output = form.querySelector("output"), typed = form.mark.value;
  unsaved.add(form);
  output.textContent = "Not saved";
  const body = { comment: choice === "tests" ? "" : form.comment.value };
  if (choice) body.mark = choice === "tests" ? null : numberIn(form.mark);
  const again = () => decide(form, choice);
  const saved = await post(form, form.dataset.to, body, again).catch((error) => {
    if (error.isRefused) output.textContent = `Not saved. ${error.message}`;
    const lacksReason = error.isRefused && !body.comment && body.mark >= 0 && body.mark <= form.dataset.points;
    if (lacksReason && form.contains(document.activeElement)) form.comment.focus();
    advise(error);
  });
  if (choice === "tests") [form.mark.value, form.comment.value] = [saved.score, ""];
  if (choice) form.mark.defaultValue = choice === "tests" ? saved.score : typed;
  if (!unsaved.has(form)) output.textContent = saved.finished ? "Saved" : "Open: give it a mark";
}

for (const form of $$("form.decision")) {
  form.oninput = () => {
    failed.delete(form); // what was asked for then is no longer what the form holds
    if (isRetyped(form.mark)) form.querySelector("output").textContent = "Not saved: press Enter";
    afterTyping(form, () => isRetyped(form.mark) || decide(form, ""));
  };
  form.onsubmit = ({ submitter }) => {
    clearTimeout(form.timer);
    inTurn(() => decide(form, submitter.value));
    retry(form);
  };
  form.comment.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    if (!isRetyped(form.mark) && !failed.size) return;
    event.preventDefault();
    isRetyped(form.mark) ? form.querySelector("[value=mark]").click() : retry();
  };
}
$("#all-tests")?.addEventListener("click", () => $$("#open [value=tests]").forEach((b) => b.click()));
if (!$("body.marking")) {
  addEventListener("keydown", ({ key, target }) => key === "Enter" && target === document.body && retry());
}

function confirmed(question) {
  const dialog = $("dialog");
  dialog.querySelector("p").textContent = question;
  dialog.showModal();
  dialog.returnValue = "";
  dialog.onclick = ({ target }) => target.matches("button") && dialog.close(target.value);
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

async function act(form, submitter) {
  const body = Object.fromEntries(new FormData(form));
  if (form.mark) body.mark = numberIn(form.mark);
  if (submitter?.name) body[submitter.name] = true;
  let question = form.dataset.confirm;
  if (form.id === "group") {
    const ticked = $$("[name=member]:checked"), count = ticked.length;
    body.versions = Object.fromEntries(ticked.map((box) => [box.value, box.dataset.version]));
    question = count && `Give ${body.mark} of ${form.dataset.points} to ${count} student${count > 1 ? "s" : ""}?`;
  }
  if (question && !(await confirmed(question))) return;
  const done = await post(form, form.dataset.to, body, () => act(form, submitter)).catch(advise);
  form.isDone = true;
  unsaved.clear(); // any others were refused, and have said so
  sessionStorage.setItem("news", done.news ?? "Saved.");
  form.dataset.then ? location.assign(form.dataset.then) : location.reload();
}

for (const form of $$("form.action")) {
  form.onsubmit = ({ submitter }) => inTurn(() => form.isDone || act(form, submitter));
}
$("#news").textContent = sessionStorage.getItem("news");
sessionStorage.removeItem("news");

const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
$("#search")?.addEventListener("input", ({ target }) => {
  const words = plain(target.value).split(/[\s,]+/), rows = $$("#students tbody tr");
  for (const row of rows) row.hidden = !words.every((word) => plain(row.cells[0].textContent).includes(word));
  $("output").textContent = `${rows.filter((row) => !row.hidden).length} of ${rows.length}`;
});
$("#search")?.addEventListener("keydown", ({ key }) => {
  const found = $$("#students tr:not([hidden]) a");
  if (key === "Enter" && found.length === 1) found[0].click();
});
