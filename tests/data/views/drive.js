// Helpers with which a test uses a page as a reader would, and logs what it shows.
"use strict";

const findElement = (/** @type {string} */ selector) =>
  /** @type {HTMLElement} */ (document.querySelector(selector));
const pressKey = (/** @type {string} */ key) =>
  document.dispatchEvent(new KeyboardEvent("keydown", { key }));

/** Logs the text of each element that matches `selector` and is displayed. */
function logText(/** @type {string} */ selector) {
  const elements = [...document.querySelectorAll(selector)].filter((element) => element.checkVisibility());
  console.log(elements.map((element) => element.textContent.trim()).join(" | "));
}

function logState() {
  const facts = [
    findElement(".position").textContent,
    findElement(".current .code").textContent.trim().split(" ", 2).join(" "),
    `${findElement(".frames").children.length} frames`,
    findElement(".lane").textContent,
    findElement(".registers td:nth-child(2)")?.textContent ?? "none",
  ];
  console.log(facts.join(" | "));
}

/** Logs whether each run shows its buttons, its current line and its side panel without scrolling. */
function logVisibility() {
  const isVisible = (/** @type {Element} */ element) => {
    const { left, top, height } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(left + 8, top + Math.min(8, height / 2)));
  };
  const selectors = ["[data-move]", ".current", ".summary", ".registers"];
  const hidden = [...document.querySelectorAll(".run")].flatMap((run) =>
    selectors.filter((selector) => !isVisible(/** @type {Element} */ (run.querySelector(selector)))));
  console.log(hidden.length === 0 ? "visible" : `hidden: ${hidden}`);
}

// The script that each test appends calls these.
Object.assign(globalThis, { pressKey, logText, logState, logVisibility });
