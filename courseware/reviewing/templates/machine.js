// When a marker's key counts, and when a mark is saved. All that is drawn or sent goes through `screen`.
const GLANCE = 250; // ms: no person has seen an answer sooner
const PAUSE = 600; // ms: a shorter gap between keys is still the same run of typing

// The states, each with the kinds of input that count in it. Any other input stops the page.
const COUNTS = {
  waiting: ["look", "step"], // for the server, on the way to another answer
  new: ["look", "step"], // an answer is drawn, but cannot have been seen yet
  editing: ["look", "step", "text", "mark"], // each change is saved as it is made
  changed: ["look", "text"], // somebody else changed the answer, and that cannot have been seen yet
  checking: ["look", "step", "text", "mark"], // it has been seen, and only Enter saves
};
const ONCE_SEEN = { new: "editing", changed: "checking" };

class Marking {
  state = "editing";
  seenAt = Infinity; // when `new` and `changed` end
  isStopped = false; // some input did not count, so none does until the marker has said that they know
  steps = []; // the arrows pressed while waiting

  constructor(screen) {
    this.screen = screen;
  }

  admits(kind, time) {
    if (this.isStopped) return false;
    if (time >= this.seenAt) this.#enter(ONCE_SEEN[this.state]);
    if (this.state === "changed") this.seenAt = Math.max(this.seenAt, time + PAUSE);
    if (!COUNTS[this.state].includes(kind)) this.stop(true);
    return !this.isStopped;
  }

  stop(isStopped) {
    this.isStopped = isStopped;
    this.screen.showStopped(isStopped);
  }

  start(which) {
    this.#leave(() => this.screen.load(which));
  }

  autosave() {
    if (this.state === "editing" && this.screen.isReadyToSave()) return this.#save(false);
  }

  finish() {
    this.#leave(async () => {
      const saved = await this.#save(true);
      if (saved.finished) return this.screen.loadNext();
      this.#enter("editing");
      throw this.screen.whyUnfinished(saved);
    });
  }

  step(by) {
    if (this.state === "waiting") return this.steps.push(by);
    const mustSave = this.state === "editing";
    this.#leave(async () => {
      if (mustSave && this.screen.isUnsaved()) await this.#save(false);
      return this.screen.loadBeside(by);
    });
  }

  #enter(state, seenAt = Infinity) {
    [this.state, this.seenAt] = [state, seenAt];
  }

  #dropSteps() {
    if (this.steps.length) this.stop(true);
    this.steps = [];
  }

  // `fetchNext` waits its turn behind any save, which may meanwhile have met a conflict.
  #leave(fetchNext) {
    const [state, seenAt] = [this.state, this.seenAt];
    this.#enter("waiting");
    inTurn(async () => {
      if (this.state !== "waiting") return this.stop(true);
      try {
        await this.#arrive(fetchNext());
      } catch (error) {
        if (this.state === "waiting") this.#enter(state, seenAt);
        this.#dropSteps();
        throw error;
      }
    });
  }

  async #arrive(loading) {
    const loaded = await loading, wasTyping = this.screen.isInComment();
    this.screen.draw(loaded);
    this.#enter("new", performance.now() + (wasTyping ? PAUSE : GLANCE));
    if (this.steps.length) this.step(this.steps.shift());
  }

  async #save(isFinishing) {
    const again = () => (isFinishing ? this.screen.press("Enter") : this.autosave());
    try {
      return await this.screen.send(isFinishing, again);
    } catch (error) {
      if (!error.isConflict) throw error;
      this.#dropSteps();
      this.#enter("changed");
      throw await this.screen.redraw(error).finally(() => this.#enter("changed", performance.now() + PAUSE));
    }
  }
}
