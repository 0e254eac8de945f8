// Lets the reader step through the runs of a page. All data is embedded in the page.
"use strict";

/**
 * @typedef {(number | null)[]} LaneValues A value for each lane that has one.
 *
 * @typedef {object} Step
 * @property {number} cf
 * @property {string} ran The lanes that executed the instruction.
 * @property {string[][]} states Rows of state and lanes.
 * @property {[string, string][]} descriptions Each lane mask, with a sentence about its lanes.
 * @property {string} depth The numbers of open frames.
 * @property {string[][]} frames Rows of frame kind, push address and saved lanes, innermost first.
 * @property {[string, LaneValues, LaneValues?][]} writes Each destination, its values and their offsets.
 *
 * @typedef {object} StepWindow
 * @property {Step[]} steps
 * @property {number} first The index of the first recorded step.
 * @property {string[]} items The work-item id of each lane.
 * @property {number} step The initially selected step.
 * @property {number} lane The initially selected lane.
 * @property {number} stepWidth
 * @property {number} laneHeight
 */

/** The number of innermost frames that the side panel lists. */
const MAX_FRAME_ROWS = 4;

/** @type {(value: number, count: number) => number} */
const clampIndex = (value, count) => Math.max(0, Math.min(count - 1, value));

/** @type {(parent: Element, selector: string) => HTMLElement} */
const getElement = (parent, selector) => /** @type {HTMLElement} */ (parent.querySelector(selector));

/** @type {(word: number) => string} Returns the shortest decimal that converts back to `word`. */
function formatFloat(word) {
  const value = new Float32Array(Uint32Array.of(word).buffer)[0];
  if (!Number.isFinite(value)) return `${value}`;
  if (Object.is(value, -0)) return "-0.0f";
  let digitCount = 1;
  while (Math.fround(Number(value.toPrecision(digitCount))) !== value) digitCount++;
  const shortest = Number(value.toPrecision(digitCount));
  const text = Math.abs(shortest) < 1e9 ? `${shortest}` : shortest.toExponential();
  return /[.e]/.test(text) ? `${text}f` : `${text}.0f`;
}

/** @type {(word: number) => string[]} Formats `word` in hexadecimal, as an integer and as a float. */
const formatWord = (word) => [`0x${word.toString(16).padStart(8, "0")}`, `${word | 0}`, formatFloat(word)];

/** @type {(table: Element, rows: string[][]) => void} */
function fillTable(table, rows) {
  table.replaceChildren();
  for (const cells of rows.length > 0 ? rows : [["none"]]) {
    const row = table.appendChild(document.createElement("tr"));
    for (const cell of cells) row.insertCell().textContent = cell;
    row.cells[0].colSpan = cells.length === 1 ? 3 : 1;
  }
}

/** @type {(frames: string[][]) => string[][]} Replaces the middle of a deep stack with a count. */
function abbreviateFrames(frames) {
  const omittedCount = frames.length - MAX_FRAME_ROWS - 1;
  if (omittedCount < 2) return frames;
  return [...frames.slice(0, MAX_FRAME_ROWS), [`… ${omittedCount} more frames`], ...frames.slice(-1)];
}

/** The selected window, step and lane of one run. */
class RunView {
  /** @param {HTMLElement} section */
  constructor(section) {
    this.section = section;
    this.figures = [...section.querySelectorAll("figure")];
    /** @type {StepWindow[]} */
    this.windows = this.figures.map((figure) => JSON.parse(getElement(figure, "script").textContent));
    this.windowIndex = 0;
    this.step = this.windows[0].step;
    this.lane = this.windows[0].lane;
    section.addEventListener("click", (event) => this.handleClick(event));
    this.selectStep(this.step);
  }

  /** Selects `step` of a window and `lane`, each clamped to its range. */
  selectStep(/** @type {number} */ step, lane = this.lane, windowIndex = this.windowIndex) {
    const { steps, items } = this.windows[windowIndex];
    if (steps.length === 0) return;
    this.windowIndex = windowIndex;
    this.step = clampIndex(step, steps.length);
    this.lane = clampIndex(lane, items.length);
    this.updatePanel();
    this.updateChart();
    this.updateListing(steps[this.step].cf);
  }

  /** Selects the step that the attributes of a button identify. */
  followLink(/** @type {DOMStringMap} */ link) {
    this.selectStep(Number(link.step), Number(link.lane ?? this.lane), Number(link.window));
  }

  updatePanel() {
    const { section, lane } = this;
    const { steps, first, items } = this.windows[this.windowIndex];
    const { cf, ran, states, descriptions, depth, frames, writes } = steps[this.step];
    const description = descriptions.find(([mask]) => (BigInt(mask) >> BigInt(lane)) & 1n);
    getElement(section, ".position").textContent = `step ${first + this.step}, CF ${cf}`;
    getElement(section, ".lane").textContent = `lane ${lane} (item ${items[lane]})`;
    getElement(section, ".description").textContent = description?.[1] ?? "";
    getElement(section, ".depth").textContent = depth;
    fillTable(getElement(section, ".states"), [["ran it", ran || "none"], ...states]);
    fillTable(getElement(section, ".frames"), abbreviateFrames(frames));
    fillTable(getElement(section, ".registers"), writes.flatMap(([name, values, offsets]) => {
      const value = values[lane];
      return value === null ? [] : [[offsets ? `${name}, byte ${offsets[lane]}` : name, ...formatWord(value)]];
    }));
  }

  updateChart() {
    this.figures.forEach((figure, index) => (figure.hidden = index !== this.windowIndex));
    const figure = this.figures[this.windowIndex];
    const { stepWidth, laneHeight } = this.windows[this.windowIndex];
    const [x, scroll] = [this.step * stepWidth, getElement(figure, ".scroll")];
    getElement(figure, ".cursor").setAttribute("x", `${x}`);
    getElement(figure, ".lane-cursor").setAttribute("y", `${this.lane * laneHeight}`);
    if (x < scroll.scrollLeft || x + stepWidth > scroll.scrollLeft + scroll.clientWidth) {
      scroll.scrollLeft = x - scroll.clientWidth / 2;
    }
  }

  /** Highlights the lines of the instruction at `cf`, and scrolls the listing to its first. */
  updateListing(/** @type {number} */ cf) {
    const listing = getElement(this.section, ".listing");
    for (const row of listing.querySelectorAll(".current")) row.classList.remove("current");
    for (const row of listing.querySelectorAll(`[data-cf="${cf}"]`)) row.classList.add("current");
    const top = getElement(listing, ".current")?.offsetTop ?? listing.scrollTop;
    if (top < listing.scrollTop + 20 || top > listing.scrollTop + listing.clientHeight - 80) {
      listing.scrollTop = top - listing.clientHeight / 3;
    }
  }

  handleClick(/** @type {MouseEvent} */ { target, clientX, clientY }) {
    activeView = this;
    const control = /** @type {Element} */ (target).closest("button, [data-cf], .picture");
    if (!control) return;
    const { dataset } = /** @type {HTMLElement} */ (control);
    const { steps, items, stepWidth, laneHeight } = this.windows[this.windowIndex];
    if (dataset.move) {
      this.selectStep(this.step + Number(dataset.move));
    } else if (dataset.step) {
      this.followLink(dataset);
    } else if (dataset.cf) {
      // Select the next step that executes this line, wrapping around to the first.
      const matches = [...steps.keys()].filter((index) => steps[index].cf === Number(dataset.cf));
      this.selectStep(matches.find((index) => index > this.step) ?? matches[0] ?? this.step);
    } else {
      const { left, top } = control.getBoundingClientRect();
      const row = Math.floor((clientY - top) / laneHeight);
      this.selectStep(Math.floor((clientX - left) / stepWidth), row < items.length ? row : this.lane);
    }
  }
}

const views = [...document.querySelectorAll("section")].map((section) => new RunView(section));
/** @type {RunView | undefined} The run that was clicked last, which the keys control. */
let activeView = views[0];

// A wrong result selects its step in the run of each button in its row.
document.querySelector(".tables")?.addEventListener("click", ({ target }) => {
  const button = /** @type {Element} */ (target).closest("button");
  for (const { dataset } of button?.closest("tr")?.querySelectorAll("button") ?? []) {
    views[Number(dataset.run)].followLink(dataset);
  }
  if (button) activeView = views[Number(button.dataset.run)];
});

/** @type {Record<string, [number, number] | undefined>} */
const KEY_DELTAS = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
  Home: [-Infinity, 0],
  End: [Infinity, 0],
};

document.addEventListener("keydown", (event) => {
  const deltas = KEY_DELTAS[event.key];
  if (deltas && activeView && !event.altKey && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    activeView.selectStep(activeView.step + deltas[0], activeView.lane + deltas[1]);
  }
});
