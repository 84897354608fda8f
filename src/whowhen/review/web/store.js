// The page's state: the edited version with its history, what is selected, and what is in view.

import { data, duration, iterations, original } from "review/model.js";
import { clamp, remembered } from "review/spans.js";

const MOST_UNDOS = 200;
const CLOSEST_SECONDS = 0.5;
const STORAGE_KEY = `whowhen-review-1:${data.key}`;
const LISTS = ["turns", "words"];

export const state = {
  version: restored() ?? original,
  kept: true, // whether the browser stored the last edit
  past: [],
  future: [],
  turn: null,
  speaker: null,
  hidden: new Set(),
  solo: null,
  iteration: null,
  draft: null, // a turn that is being dragged
};
export const view = { start: 0, length: duration };

const events = new EventTarget();
/** Listens to "state", "view" or "time". */
export const on = (name, listener) => events.addEventListener(name, listener);
export const announce = (name) => events.dispatchEvent(new Event(name));

export const shown = () => iterations[state.iteration] ?? state.version;
export const comparison = () => (iterations[state.iteration] ?? data).comparison;
export const isEdited = () => state.version !== original;
export const isStale = () => isEdited() && state.iteration === null;
export const isVisible = (id) => (state.solo === null ? !state.hidden.has(id) : state.solo === id);

export function update(changes) {
  Object.assign(state, changes);
  const { speakers, turns } = shown();
  if (!turns.includes(state.turn)) state.turn = null;
  if (state.turn) state.speaker = state.turn.speaker;
  for (const key of ["speaker", "solo"]) {
    if (!speakers.some(({ id }) => id === state[key])) state[key] = null;
  }
  announce("state");
}

export const showIteration = (iteration) =>
  update({ iteration, hidden: new Set(), solo: null, speaker: null });

/** Makes an edit: the new version, and the turn to select in it. */
export function commit({ version, turn = state.turn }) {
  if (version === state.version) return update({});
  const past = [...state.past.slice(1 - MOST_UNDOS), { version: state.version, turn: state.turn }];
  update({ version, turn, past, future: [], kept: keep(version) });
}

function travel(from, to) {
  if (!state[from].length) return;
  state[to].push({ version: state.version, turn: state.turn });
  const { version, turn } = state[from].pop();
  update({ version, turn, kept: keep(version) });
}
export const undo = () => travel("past", "future");
export const redo = () => travel("future", "past");

const indexesIn = remembered((list) => new Map(list.map((item, index) => [item, index])));

/** What is unchanged is stored as its index, so the browser holds only the edits. */
function keep(version) {
  const stored = { speakers: version.speakers };
  for (const list of LISTS) {
    const indexes = indexesIn(original[list]);
    stored[list] = version[list].map((item) => indexes.get(item) ?? item);
  }
  try {
    if (version === original) localStorage.removeItem(STORAGE_KEY);
    else localStorage.setItem(STORAGE_KEY, JSON.stringify(stored));
    return true;
  } catch {
    return false; // storage is full or forbidden
  }
}

function restored() {
  try {
    const stored = JSON.parse(localStorage.getItem(STORAGE_KEY));
    for (const list of stored ? LISTS : []) {
      stored[list] = stored[list].map((item) =>
        Number.isInteger(item) ? original[list][item] : item,
      );
    }
    return stored;
  } catch {
    return null;
  }
}

// With the page open twice, each would otherwise overwrite the other's edits.
addEventListener("storage", ({ key }) => {
  if (key === STORAGE_KEY) update({ version: restored() ?? original, past: [], future: [] });
});

export function look(start, length = view.length) {
  view.length = Math.min(Math.max(length, CLOSEST_SECONDS), duration);
  view.start = clamp(start, 0, duration - view.length);
  announce("view");
}

/** Zooms in by `factor`, keeping `time` where it is on the screen. */
export function zoom(factor, time) {
  const length = Math.min(Math.max(view.length / factor, CLOSEST_SECONDS), duration);
  look(time - ((time - view.start) * length) / view.length, length);
}

export const inView = (time) => view.start <= time && time <= view.start + view.length;

export function reveal(time) {
  if (!inView(time)) look(time - 0.1 * view.length);
}
