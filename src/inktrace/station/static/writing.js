// The screen on which a participant does one task.

import { Capture } from "./capture.js";
import { $, on, show } from "./page.js";
import { Sheet } from "./sheet.js";

const DEVICES = { mouse: "a mouse", touch: "a finger" };

export class Writing {
  #drawn;

  /** `keep(task, attempt)` and `skip(task)` store the outcome, and `leave(task)` moves on. */
  constructor(sheetMm, { keep, skip, leave }) {
    this.keep = keep;
    this.sheet = new Sheet($("sheet"), sheetMm);
    this.capture = new Capture($("sheet"), (track) => this.#ink(track));
    // Guides must not change size under a drawing that has begun.
    new ResizeObserver(() => this.#live && !this.capture.track && this.#wipe()).observe($("desk"));

    addEventListener("click", (event) => this.capture.isPalm(event) && event.stopPropagation(), true);

    on("ready", () => this.#phase("writing"));
    on("show-dictation", () => $("dictation").showModal());
    on("replay", () => this.#replay());
    on("again", async () => {
      await this.abandon();
      this.#phase("writing");
    });
    on("skip", async () => {
      await this.abandon();
      await skip(this.task);
      await leave(this.task);
    });
    on("done", async () => {
      await this.#hand(false);
      await leave(this.task);
    });
  }

  begin(task, pxPerMm) {
    this.#open(task, pxPerMm);
    this.#phase(task.memorise ? "memorising" : "writing");
  }

  /** Play a saved recording, whose millimetres grow upward from the bottom left corner. */
  review(task, pxPerMm, { t, x, y, down }) {
    this.#open(task, pxPerMm);
    const scaled = (values, factor) => values.map((value) => value * factor);
    this.saved = { x: scaled(x, pxPerMm), y: scaled(y, -pxPerMm), time: scaled(t, 1000), buttons: down.map(Number) };
    this.#phase("reviewing");
    this.#replay();
  }

  /** Whatever was drawn is kept aside, never thrown away. */
  async abandon() {
    if (this.capture.track) await this.#hand(true);
  }

  get #live() {
    return this.phase === "writing" && !$("task").hidden;
  }

  async #hand(abandoned) {
    const { type, samples } = this.capture.track;
    const conditions = {
      px_per_mm: this.sheet.pxPerMm,
      guide_scale: this.sheet.guideScale,
      interruptions: this.capture.interruptions,
      browser: navigator.userAgent.slice(0, 400),
    };
    await this.keep(this.task, { ...samples, pointer_type: type, conditions, abandoned });
    this.capture.clear();
  }

  #open(task, pxPerMm) {
    Object.assign(this, { task, pxPerMm });
    show("task");
    this.sheet.showGuides(task.guides);
    $("memorise").textContent = task.memorise;
    $("dictation-text").textContent = task.dictate;
  }

  #phase(phase) {
    this.phase = phase;
    const writing = phase === "writing";
    const memorising = phase === "memorising";
    const headings = { memorising: "Read these words and try to remember them.", reviewing: this.task.title };
    $("instruction").textContent = headings[phase] ?? this.task.instruction;
    const visible = {
      sheet: !memorising, memorise: memorising, ready: memorising, replay: !memorising,
      again: writing, done: writing, skip: phase !== "reviewing", "show-dictation": writing && this.task.dictate,
    };
    for (const [id, shown] of Object.entries(visible)) $(id).hidden = !shown;
    this.capture.clear();
    this.capture.enabled = writing;
    this.#wipe();
  }

  #wipe() {
    this.sheet.fit(this.pxPerMm);
    this.#refresh();
  }

  #replay() {
    if (this.phase === "reviewing") return this.sheet.play(this.saved);
    // Writing again during a replay ends it and brings the whole drawing back.
    this.#drawn = null;
    this.sheet.play(structuredClone(this.capture.track.samples));
  }

  #ink(track) {
    if (this.#drawn === track) this.sheet.draw(track.samples, track.samples.x.length - 1);
    else if (this.capture.touching) this.sheet.drawAll((this.#drawn = track).samples);
    this.#refresh();
  }

  #refresh() {
    const { track, touching, interruptions } = this.capture;
    $("done").disabled = $("again").disabled = !track;
    $("replay").disabled = !track && this.phase !== "reviewing";
    // A resting hand must not press a button while the pen is writing.
    $("controls").inert = document.querySelector("header").inert = touching;
    const disguisedPen = track?.type === "mouse" && track.samples.pressure.some((value) => value % 0.5);
    const remarks = [
      track && track.type !== "pen" && !disguisedPen && `This is ${DEVICES[track.type]}, not a pen: it is not scored.`,
      interruptions && "The browser cut a stroke short.",
      this.sheet.guideScale < 0.98 && this.phase === "writing" &&
        `Guides at ${Math.round(100 * this.sheet.guideScale)}% of true size. Try full screen, in landscape.`,
    ].filter(Boolean).join(" ");
    if ($("remark").textContent !== remarks) $("remark").textContent = remarks;
  }
}
