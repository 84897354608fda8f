// The commands by name, with their keys. Buttons name theirs in `data-do`.

import * as actions from "review/actions.js";
import { byId, element } from "review/dom.js";
import { remove } from "review/edits.js";
import { duration, original } from "review/model.js";
import { now, seek, toggle } from "review/player.js";
import { saveJson, saveRttm } from "review/saving.js";
import * as store from "review/store.js";
import { retypeCurrentWord } from "review/transcript.js";

const { state, view, commit } = store;
const SEEK_SECONDS = 2;
const editable = () => state.iteration === null;
const onTurn = () => editable() && state.turn !== null;
const onSpeaker = () => state.speaker !== null;
const anchor = () => (store.inView(now()) ? now() : view.start + view.length / 2);
const pan = (direction) => store.look(view.start + (direction * view.length) / 4);

function openMerge() {
  byId("merge").focus();
  byId("merge").showPicker?.();
}

// Each has what it does, its key, its line in the help, and when it applies.
const command = (run, key, help, applies = () => true) => ({ run, key, help, applies });
const COMMANDS = {
  play: command(toggle, "Space", "Play or pause"),
  back: command(() => seek(now() - SEEK_SECONDS), "←", "Go back 2 s"),
  forward: command(() => seek(now() + SEEK_SECONDS), "→", "Go forward 2 s"),
  previous: command(() => actions.step(-1), "↑", "Play the previous turn"),
  next: command(() => actions.step(1), "↓", "Play the next turn"),
  again: command(
    () => actions.hear(state.turn),
    "Enter",
    "Play the turn again",
    () => state.turn,
  ),
  doubtful: command(actions.nextDoubtful, "N", "Play the next least confident turn"),
  solo: command(
    () => actions.solo(state.speaker),
    "O",
    "Show and play only this speaker",
    onSpeaker,
  ),
  hide: command(() => actions.hide(state.speaker), "H", "Hide or show this speaker", onSpeaker),
  zoomIn: command(() => store.zoom(2, anchor()), "+", "Zoom in"),
  zoomOut: command(() => store.zoom(0.5, anchor()), "-", "Zoom out"),
  fit: command(() => store.look(0, duration), "0", "Show the whole recording"),
  panLeft: command(() => pan(-1), "Shift ←", "Pan left"),
  panRight: command(() => pan(1), "Shift →", "Pan right"),
  reassign: command(null, "1 to 9", "Give the turn to that lane's speaker"),
  split: command(actions.splitTurn, "S", "Split the turn at the playhead", onTurn),
  start: command(
    () => actions.resizeTurn(now(), state.turn.end),
    "[",
    "Start the turn here",
    onTurn,
  ),
  end: command(() => actions.resizeTurn(state.turn.start, now()), "]", "End the turn here", onTurn),
  add: command(() => actions.addTurn(now()), "A", "Add a turn at the playhead", editable),
  remove: command(
    () => commit(remove(state.version, state.turn)),
    "Delete",
    "Delete the turn",
    onTurn,
  ),
  rename: command(
    () => document.querySelector(".row.current input")?.focus(),
    "R",
    "Rename this speaker",
  ),
  merge: command(
    openMerge,
    "M",
    "Merge this speaker into another",
    () => editable() && !byId("merge").hidden,
  ),
  retype: command(retypeCurrentWord, "E", "Retype the word at the playhead"),
  undo: command(store.undo, "Ctrl Z", "Undo", () => state.past.length),
  redo: command(store.redo, "Ctrl Y", "Redo", () => state.future.length),
  saveJson: command(() => saveJson(state.version), "Ctrl S", "Save as JSON"),
  deselect: command(
    () => store.update({ turn: null, solo: null, iteration: null }),
    "Escape",
    "Deselect",
  ),
  help: command(() => byId("help").showModal(), "?", "Show this help"),
  saveRttm: command(() => saveRttm(state.version)),
  discard: command(() => commit({ version: original }), null, null, store.isEdited),
  adopt: command(actions.adoptIteration),
};
const KEY_NAMES = {
  " ": "Space",
  "=": "+",
  ArrowLeft: "←",
  ArrowRight: "→",
  ArrowUp: "↑",
  ArrowDown: "↓",
  Backspace: "Delete",
};

function keyName({ key, ctrlKey, metaKey, shiftKey, altKey }) {
  const name = KEY_NAMES[key] ?? (key.length === 1 ? key.toUpperCase() : key);
  // Some keyboards type brackets with Alt, or with AltGr, which counts as Ctrl and Alt.
  if (altKey) return "[]".includes(name) ? name : "";
  if (ctrlKey || metaKey) return shiftKey && name === "Z" ? "Ctrl Y" : `Ctrl ${name}`;
  return shiftKey && key.startsWith("Arrow") ? `Shift ${name}` : name;
}

function onKey(event) {
  const [key, { target }] = [keyName(event), event];
  const typing = target.isContentEditable || target.matches("input");
  if (typing && key === "Ctrl S")
    target.blur(); // which ends the edit, so that it is saved too
  else if (typing || byId("help").open) return;
  if (target.matches("select") && !key.startsWith("Ctrl")) return;
  if (target.matches("button") && ["Space", "Enter"].includes(key)) return;
  const lane = /^[1-9]$/.test(key) && onTurn() && state.version.speakers[key - 1];
  if (lane) actions.reassignTurn(lane.id);
  const found = Object.values(COMMANDS).find((each) => each.key === key);
  if (!found) return;
  event.preventDefault();
  if (found.applies()) found.run();
}

const buttons = () =>
  [...document.querySelectorAll("[data-do]")].map((b) => [b, COMMANDS[b.dataset.do]]);

export function enableButtons() {
  for (const [button, { applies }] of buttons()) button.disabled = !applies();
}

export function startCommands() {
  for (const [button, { run, key, help }] of buttons()) {
    button.onclick = () => run();
    if (key) button.title = `${help} (${key})`;
  }
  for (const { key, help } of Object.values(COMMANDS).filter((each) => each.key)) {
    const term = element("dt", {}, element("kbd", {}, key));
    byId("keys").append(element("div", {}, term, element("dd", {}, help)));
  }
  addEventListener("keydown", onKey);
  // After a click or a choice, the keys go back to the page rather than to that control.
  addEventListener("click", ({ detail }) => {
    if (detail && document.activeElement.matches("button")) document.activeElement.blur();
  });
  addEventListener(
    "change",
    ({ target }) => target.matches("select, [type=number]") && target.blur(),
  );
}
