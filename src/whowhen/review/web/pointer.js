// The mouse and touch on the timeline: playing, panning, zooming, and dragging turns.

import { addTurn, hear } from "review/actions.js";
import { byId } from "review/dom.js";
import { SHORTEST_TURN, add, reassign, resize } from "review/edits.js";
import { duration } from "review/model.js";
import { play, seek } from "review/player.js";
import { rowAt } from "review/rows.js";
import { between, clamp } from "review/spans.js";
import { announce, commit, look, state, update, view, zoom } from "review/store.js";

const GRIP = { mouse: 5, pen: 8, touch: 14 }; // pixels on each side of a turn's edge
const DRAG_THRESHOLD = 4; // pixels
const [plot, whole] = [byId("plot"), byId("whole")];

const secondsPerPixel = () => view.length / plot.clientWidth;

/** What lies under the pointer: a time, a row, and perhaps a span and one of its edges. */
function target(event) {
  const { left, top } = plot.getBoundingClientRect();
  const time = clamp(view.start + (event.clientX - left) * secondsPerPixel(), 0, duration);
  const row = rowAt(event.clientY - top, byId("lanes").scrollTop);
  const grip = (GRIP[event.pointerType] ?? GRIP.mouse) * secondsPerPixel();
  const near = between(row?.spans ?? [], time - grip, time + grip);
  const inside = near.findLast(({ start, end }) => start <= time && time <= end);
  const editable = row?.kind === "speaker" && state.iteration === null;
  const edgeOf = (span) => {
    const wide = span.end - span.start > 3 * grip;
    const offered = span === state.turn || (wide && event.pointerType !== "touch");
    const edge = time - span.start < span.end - time ? "start" : "end";
    return editable && offered && Math.abs(span[edge] - time) <= grip ? edge : undefined;
  };
  const held = near.includes(state.turn) && edgeOf(state.turn) ? state.turn : (inside ?? near[0]);
  return { time, row, editable, span: held, edge: held && edgeOf(held) };
}

function click({ time, row, span }) {
  if (row?.kind === "speaker" && span) hear(span);
  else if (span) play(span.start, span.end);
  else {
    if (row?.kind === "speaker") update({ turn: null, speaker: row.speaker.id });
    seek(time);
  }
}

/** The turn that a drag from `from` to `to` would make, or null if the drag pans. */
function draftOf(from, to, adds, downwards) {
  const { span: old, edge, row } = from;
  if (!from.editable) return null;
  if (adds) {
    const [start, end] = [Math.min(from.time, to.time), Math.max(from.time, to.time)];
    return { start, end, speaker: row.speaker.id };
  }
  if (edge === "start") return { ...old, old, start: Math.min(to.time, old.end - SHORTEST_TURN) };
  if (edge === "end") return { ...old, old, end: Math.max(to.time, old.start + SHORTEST_TURN) };
  if (old && downwards) return { ...old, old, speaker: to.row?.speaker?.id ?? old.speaker };
  return null;
}

function drop({ old, start, end, speaker }) {
  const { version } = state;
  if (!old && end - start >= SHORTEST_TURN) commit(add(version, start, end, speaker));
  else if (old && speaker !== old.speaker) commit(reassign(version, old, speaker));
  else if (old && (start !== old.start || end !== old.end))
    commit(resize(version, old, start, end));
}

function press(down) {
  if (down.button !== 0 || !down.isPrimary) return;
  const [from, viewStart] = [target(down), view.start];
  let downwards; // undefined until the pointer has moved
  plot.setPointerCapture(down.pointerId);
  plot.onpointermove = (move) => {
    const [across, below] = [move.clientX - down.clientX, move.clientY - down.clientY];
    if (downwards === undefined && Math.hypot(across, below) < DRAG_THRESHOLD) return;
    downwards ??= Math.abs(below) > Math.abs(across);
    state.draft = draftOf(from, target(move), down.shiftKey, downwards);
    look(state.draft ? view.start : viewStart - across * secondsPerPixel());
  };
  plot.onpointerup = plot.onpointercancel = ({ type }) => {
    const { draft } = state;
    Object.assign(plot, { onpointermove: hover, onpointerup: null, onpointercancel: null });
    state.draft = null;
    announce("view");
    if (type === "pointercancel") return;
    if (draft) drop(draft);
    else if (downwards === undefined) click(from);
  };
}

function hover(event) {
  const { span, edge } = target(event);
  plot.style.cursor = edge ? "ew-resize" : span ? "pointer" : "";
}

function wheel(event) {
  const { time, row } = target(event);
  const scale = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 16;
  const [across, down] = [event.deltaX * scale, event.deltaY * scale];
  if (event.shiftKey || Math.abs(across) > Math.abs(down)) {
    look(view.start + (across || down) * secondsPerPixel());
  } else if (event.ctrlKey || event.metaKey || ["axis", "waveform"].includes(row?.kind)) {
    zoom(Math.exp(-clamp(down, -40, 40) / 100), time);
  } else return;
  event.preventDefault();
}

export function startPointer() {
  plot.onpointerdown = press;
  plot.onpointermove = hover;
  plot.addEventListener("wheel", wheel, { passive: false });
  plot.ondblclick = (event) => {
    const { time, row, span, editable } = target(event);
    if (editable && !span) addTurn(time, row.speaker.id);
  };
  whole.onpointerdown = whole.onpointermove = (event) => {
    if (event.type === "pointerdown") whole.setPointerCapture(event.pointerId);
    if (!whole.hasPointerCapture(event.pointerId)) return;
    const { left, width } = whole.getBoundingClientRect();
    look(((event.clientX - left) / width) * duration - view.length / 2);
  };
}
