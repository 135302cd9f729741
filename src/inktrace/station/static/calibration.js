// Pixels to millimetres, measured against a bank card (ISO/IEC 7810 ID-1).

import { $, complain, on, show } from "./page.js";

const CARD_MM = { width: 85.6, height: 53.98, corner: 3.18 };
let onCalibrated;
let edges = null;

// Zooming or moving to another screen changes the key, so a stale scale is not used.
const key = () => `inktrace-1-scale ${[screen.width, screen.height].sort()} ${devicePixelRatio}`;

export const pxPerMm = () => Number(localStorage.getItem(key())) || null;

export function calibrate(then) {
  onCalibrated = then;
  show("calibrate");
  measureByPen(false);
  setScale(pxPerMm() ?? 96 / 25.4);
}

function setScale(scale) {
  $("scale").value = scale;
  const px = (mm) => `${mm * $("scale").valueAsNumber}px`;
  Object.assign($("card").style, { width: px(CARD_MM.width), height: px(CARD_MM.height), borderRadius: px(CARD_MM.corner) });
}

function measureByPen(active, step = "") {
  edges = active ? [] : null;
  $("calibrate").classList.toggle("by-pen", active);
  $("by-pen-step").textContent = step;
}

$("scale").addEventListener("input", () => setScale($("scale").valueAsNumber));
on("smaller", () => setScale($("scale").valueAsNumber - 0.01));
on("larger", () => setScale($("scale").valueAsNumber + 0.01));
on("by-pen", () => measureByPen(true, "Lay the card flat on the tablet, and touch its left edge with the pen."));
on("calibrated", () => {
  localStorage.setItem(key(), $("scale").value);
  return onCalibrated();
});

$("calibrate").addEventListener("pointerdown", (event) => {
  if (!edges || event.pointerType === "touch" || event.target.closest("button, input")) return;
  if (edges.push(event.clientX) === 1) {
    $("by-pen-step").textContent = "Now touch its right edge.";
    return;
  }
  const scale = Math.abs(edges[1] - edges[0]) / CARD_MM.width;
  if (scale < Number($("scale").min) || scale > Number($("scale").max)) {
    measureByPen(false);
    return complain("Those two points cannot be the edges of a card. Try again.");
  }
  setScale(scale);
  measureByPen(false, "Measured. Choose “It matches”.");
});
