// A row for each iteration of the clustering, any of which can be put in the main view.

import { byId, counted, element, percent } from "review/dom.js";
import { iterations, original } from "review/model.js";
import { drawWhole } from "review/plot.js";
import { showIteration, state } from "review/store.js";

const pane = byId("iterations");
const tabs = { transcript: byId("reading-title"), iterations: byId("clustering-title") };

function row({ speakers, comparison }, number) {
  const cells = [
    element("b", {}, String(number || "Start")),
    element("span", {}, counted(speakers.length, "cluster")),
    element("canvas"),
    element("span", {}, comparison ? `DER ${percent(comparison.rates.der, 1)}` : ""),
  ];
  const onclick = () => showIteration(state.iteration === number ? null : number);
  return element("button", { onclick }, ...cells);
}

function openTab(chosen) {
  for (const [id, tab] of Object.entries(tabs)) {
    tab.ariaSelected = id === chosen;
    byId(id).hidden = id !== chosen;
  }
  const hint = original.words.length ? "Double-click a word to retype it" : "";
  byId("reading-hint").textContent = pane.hidden ? hint : "Click an iteration to see it above";
}

export function markIteration() {
  [...pane.children].forEach((button, number) => (button.ariaCurrent = number === state.iteration));
}

export function startClustering() {
  pane.append(...iterations.map(row));
  tabs.iterations.hidden = !iterations.length;
  for (const [id, tab] of Object.entries(tabs)) tab.onclick = () => openTab(id);
  openTab(iterations.length && !original.words.length ? "iterations" : "transcript");
  new ResizeObserver(() => {
    pane
      .querySelectorAll("canvas")
      .forEach((canvas, number) => drawWhole(canvas, iterations[number], 1));
  }).observe(pane);
}
