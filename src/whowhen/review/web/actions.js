// What the user can ask for, however they ask: with a button, a key or the pointer.

import { notify, percent } from "review/dom.js";
import * as edits from "review/edits.js";
import { duration, iterations, speakersById, summary } from "review/model.js";
import { now, play } from "review/player.js";
import { firstWhere } from "review/spans.js";
import {
  commit,
  isVisible,
  look,
  showIteration,
  shown,
  state,
  update,
  view,
} from "review/store.js";

export const NEW_SPEAKER = -1;
const NEW_TURN_SECONDS = 1;
const SMALLEST_SHARE = 1 / 100; // of the view, for a turn that is jumped to
const visited = new WeakSet();

const nameOf = (id) => speakersById(state.version).get(id).name;
const visibleTurns = () => shown().turns.filter(({ speaker }) => isVisible(speaker));

export function hear(turn) {
  update({ turn });
  play(turn.start, turn.end);
}

function jumpTo(turn) {
  const length = Math.max(turn.end - turn.start, NEW_TURN_SECONDS);
  if (length < SMALLEST_SHARE * view.length) look(turn.start - 10 * length, 25 * length);
  hear(turn);
}

/** Plays the next turn, or with -1 the previous one. */
export function step(direction) {
  const turns = visibleTurns();
  const { turn } = state;
  const isCurrent = turns.includes(turn) && turn.start - 0.1 <= now() && now() <= turn.end + 0.1;
  const following = firstWhere(turns, ({ start }) => start >= now());
  const next = turns[isCurrent ? turns.indexOf(turn) + direction : following - (direction < 0)];
  if (next) jumpTo(next);
}

/** Goes through the turns from the least confident; without confidences, from the shortest. */
export function nextDoubtful() {
  const rated = visibleTurns().filter(({ confidence }) => confidence !== undefined);
  const turns = rated.length ? rated : visibleTurns();
  if (turns.every((turn) => visited.has(turn))) turns.forEach((turn) => visited.delete(turn));
  const measure = (turn) => turn.confidence ?? turn.end - turn.start;
  const [turn] = turns.filter((t) => !visited.has(t)).sort((a, b) => measure(a) - measure(b));
  if (!turn) return;
  visited.add(turn);
  jumpTo(turn);
  notify(
    rated.length ? `Confidence ${percent(turn.confidence)}` : "No confidences: shortest first",
  );
}

export function solo(id) {
  update({ solo: state.solo === id ? null : id, speaker: id });
  if (state.solo === null) return;
  const turns = summary(shown()).lanes.get(id);
  const next = turns.find(({ end }) => end > now()) ?? turns[0];
  if (next) play(next.start);
}

export function hide(id) {
  const hidden = new Set(state.hidden);
  if (!hidden.delete(id)) hidden.add(id);
  update({ hidden, turn: null, solo: null, speaker: id });
}

export function mergeSpeakers(id, into) {
  notify(`Merged ${nameOf(id)} into ${nameOf(into)}`);
  commit(edits.merge(state.version, id, into));
}

/** Giving a speaker the name of another merges the two. */
export function renameSpeaker(id, name) {
  const namesake = state.version.speakers.find((other) => other.name === name && other.id !== id);
  if (namesake) mergeSpeakers(id, namesake.id);
  else commit(edits.rename(state.version, id, name));
}

function withSpeaker(id) {
  const version = id === NEW_SPEAKER ? edits.withNewSpeaker(state.version) : state.version;
  return [version, id === NEW_SPEAKER ? version.speakers.at(-1).id : id];
}

export function reassignTurn(id) {
  const [version, speaker] = withSpeaker(id);
  if (speaker !== state.turn.speaker) commit(edits.reassign(version, state.turn, speaker));
}

export function addTurn(time, id = state.speaker ?? state.version.speakers[0]?.id ?? NEW_SPEAKER) {
  const [version, speaker] = withSpeaker(id);
  const start = Math.max(Math.min(time, duration - NEW_TURN_SECONDS), 0);
  commit(edits.add(version, start, start + NEW_TURN_SECONDS, speaker));
}

export function splitTurn() {
  const { version, turn } = state;
  if (Math.min(now() - turn.start, turn.end - now()) >= edits.SHORTEST_TURN) {
    commit(edits.split(version, turn, now()));
  } else notify("Click the waveform where the turn is to be split");
}

export function resizeTurn(start, end) {
  if (Math.min(end, duration) - Math.max(start, 0) >= edits.SHORTEST_TURN) {
    return commit(edits.resize(state.version, state.turn, start, end));
  }
  notify("A turn must end after it starts, inside the recording");
  update({});
}

export function adoptIteration() {
  const adopted = edits.adopt(state.version, iterations[state.iteration]);
  showIteration(null);
  commit(adopted);
}
