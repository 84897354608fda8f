// The corrections. Each takes a version and gives {version, turn}: the new version, in which
// the words have followed the turns, and the turn to select.

import { duration, summary } from "review/model.js";
import { between, byStart, clamp, covers, middle, nearest } from "review/spans.js";

export const SHORTEST_TURN = 0.02; // seconds

const rounded = (time) => Math.round(clamp(time, 0, duration) * 1000) / 1000;
const turnOf = (start, end, speaker) => ({ start: rounded(start), end: rounded(end), speaker });

function withTurns(version, removed, added) {
  const turns = [...version.turns.filter((turn) => turn !== removed), ...added].sort(byStart);
  return { ...version, turns };
}

/** Gives each word the speaker that `speakerOf` names; undefined leaves the word alone. */
function withOwners(version, speakerOf) {
  const words = version.words.map((word) => {
    const speaker = speakerOf(word);
    return speaker === undefined || speaker === word.speaker ? word : { ...word, speaker };
  });
  return { ...version, words };
}

const isSaidIn = (version, turn) => (word) =>
  word.speaker === turn.speaker &&
  nearest(summary(version).lanes.get(turn.speaker), middle(word)) === turn;

const holder = (version, word) => nearest(version.turns, middle(word))?.speaker ?? null;

/** Cuts a cue of several words where an even pace puts `time`, so that each part can move. */
function withCuesCut(version, time, mayCut = () => true) {
  const words = version.words.flatMap((cue) => {
    if (!(cue.start < time && time < cue.end && mayCut(cue))) return cue;
    const place = (cue.text.length * (time - cue.start)) / (cue.end - cue.start);
    const spaces = [...cue.text.matchAll(/ /g)].map(({ index }) => index);
    const ends = [0, cue.text.length];
    const [cut] = [...spaces, ...ends].sort((a, b) => Math.abs(a - place) - Math.abs(b - place));
    if (ends.includes(cut)) return cue;
    return [
      { ...cue, text: cue.text.slice(0, cut), end: time },
      { ...cue, text: cue.text.slice(cut + 1), start: time, spaced: true, space: true },
    ];
  });
  return { ...version, words };
}

export function reassign(version, old, speaker) {
  const turn = turnOf(old.start, old.end, speaker);
  const moves = isSaidIn(version, old);
  const moved = withOwners(version, (word) => (moves(word) ? speaker : undefined));
  return { version: withTurns(moved, old, [turn]), turn };
}

export function remove(version, old) {
  const [orphaned, next] = [isSaidIn(version, old), withTurns(version, old, [])];
  return { version: withOwners(next, (word) => (orphaned(word) ? holder(next, word) : undefined)) };
}

export function add(version, start, end, speaker) {
  const turn = turnOf(start, end, speaker);
  const cut = withCuesCut(withCuesCut(version, turn.start), turn.end);
  const taken = withOwners(cut, (word) => (covers(turn, middle(word)) ? speaker : undefined));
  return { version: withTurns(taken, null, [turn]), turn };
}

export function split(version, old, time) {
  const halves = [turnOf(old.start, time, old.speaker), turnOf(time, old.end, old.speaker)];
  const cut = withCuesCut(version, rounded(time), isSaidIn(version, old));
  return { version: withTurns(cut, old, halves), turn: halves[1] };
}

/** A word changes speaker only when its own speaker's turns no longer hold it. */
export function resize(version, old, start, end) {
  const turn = turnOf(start, end, old.speaker);
  let next = withTurns(version, old, [turn]);
  const othersAt = (time) => between(next.turns, time, time).some((t) => t.speaker !== old.speaker);
  const isOwn = isSaidIn(version, old);
  if (turn.start > old.start && othersAt(turn.start - SHORTEST_TURN)) {
    next = withCuesCut(next, turn.start, isOwn);
  }
  if (turn.end < old.end && othersAt(turn.end)) next = withCuesCut(next, turn.end, isOwn);
  const speakerOf = (word) => {
    const time = middle(word);
    if (covers(old, time) === covers(turn, time)) return undefined;
    const isHeld = between(next.turns, time, time).some(({ speaker }) => speaker === word.speaker);
    return isHeld ? undefined : holder(next, word);
  };
  return { version: withOwners(next, speakerOf), turn };
}

function withSpeaker(version, id, changes) {
  const speakers = version.speakers.map((old) => (old.id === id ? { ...old, ...changes } : old));
  return { ...version, speakers };
}

export const rename = (version, id, name) => ({ version: withSpeaker(version, id, { name }) });

export function merge(version, id, into) {
  const turns = [];
  let last;
  for (const turn of version.turns) {
    if (turn.speaker !== id && turn.speaker !== into) turns.push(turn);
    else if (last?.end >= turn.start) {
      last.end = Math.max(last.end, turn.end);
      delete last.confidence;
    } else turns.push((last = { ...turn, speaker: into }));
  }
  const speakers = version.speakers.filter((speaker) => speaker.id !== id);
  const moved = withOwners(version, (word) => (word.speaker === id ? into : undefined));
  return { version: { ...moved, speakers, turns: turns.sort(byStart) } };
}

/** Pairs a speaker with one of the reference, swapping with whoever had that one. */
export function pair(version, speaker, partner) {
  const rival = version.speakers.find((other) => partner !== null && other.partner === partner);
  const freed = withSpeaker(version, rival?.id, { partner: speaker.partner });
  return { version: withSpeaker(freed, speaker.id, { partner }) };
}

/** The version with one more speaker, who is the last. */
export function withNewSpeaker(version) {
  const { speakers } = version;
  const above = (key) => Math.max(-1, ...speakers.map((speaker) => speaker[key])) + 1;
  const label = (number) => `SPEAKER_${String(number).padStart(2, "0")}`;
  let number = speakers.length;
  while (speakers.some(({ name }) => name === label(number))) number++;
  const speaker = { id: above("id"), name: label(number), colour: above("colour"), partner: null };
  return { ...version, speakers: [...speakers, speaker] };
}

/** An empty text removes the word. */
export function retype(version, old, text) {
  const words = version.words.flatMap((word) =>
    word !== old ? word : text ? { ...old, text } : [],
  );
  return { version: { ...version, words } };
}

/** Takes an iteration of the clustering for the result. */
export function adopt(version, { speakers, turns }) {
  const next = { speakers, turns, words: version.words };
  return { version: withOwners(next, (word) => holder(next, word)) };
}
