// What the page was given, as versions of the result: {speakers, turns, words}.
// A version is never changed; an edit makes a new one that shares the rest.

import { byId } from "review/dom.js";
import { byStart, covered, remembered, toSpans } from "review/spans.js";

export const data = JSON.parse(byId("data").textContent);

function speakersOf(names, comparison, colours = []) {
  const partners = new Map(comparison?.mapping);
  return names.map((name, id) => ({
    id,
    name,
    colour: colours[id] ?? id,
    partner: partners.get(name) ?? null,
  }));
}

function originalVersion({ speakers, turns, words = [] }) {
  const ids = new Map(speakers.map(({ label }, id) => [label, id]));
  const idOf = (label) => ids.get(label) ?? null;
  return {
    speakers: speakersOf([...ids.keys()], data.comparison).map((speaker) => ({
      ...speaker,
      gender: speakers[speaker.id].gender,
    })),
    turns: turns.map((turn) => ({ ...turn, speaker: idOf(turn.speaker) })).sort(byStart),
    words: words.map((word, index) => ({
      ...word,
      speaker: idOf(word.speaker),
      spaced: data.spaces[index] === "1",
    })),
  };
}

export const original = originalVersion(data.result);

export const iterations = data.iterations.map(({ lanes, colours, comparison }) => ({
  speakers: speakersOf(
    lanes.map(([name]) => name),
    comparison,
    colours,
  ),
  turns: lanes
    .flatMap(([, pairs], speaker) => pairs.map(([start, end]) => ({ start, end, speaker })))
    .sort(byStart),
  comparison,
}));

export const reference = new Map(data.reference?.map(([name, pairs]) => [name, toSpans(pairs)]));

const lastEnd = (spans) => spans.reduce((latest, { end }) => Math.max(latest, end), 0.1);
export const duration = Math.max(
  data.seconds,
  ...[original.turns, original.words, ...reference.values()].map(lastEnd),
);

/** Beyond the palette, its colours come again, lighter and then darker. */
export function colourOf(speaker) {
  if (!speaker) return "#8a94a3";
  const { palette } = data;
  const base = palette[speaker.colour % palette.length];
  const shade = [null, "white", "black"][Math.floor(speaker.colour / palette.length) % 3];
  return shade ? `color-mix(in srgb, ${base} 65%, ${shade})` : base;
}

export const speakersById = remembered(
  (version) => new Map(version.speakers.map((s) => [s.id, s])),
);

/** Each speaker's turns and talk time, and where anybody and several people speak. */
export const summary = remembered(({ speakers, turns }) => {
  const lanes = new Map(speakers.map(({ id }) => [id, []]));
  for (const turn of turns) lanes.get(turn.speaker).push(turn);
  const spoken = new Map([...lanes].map(([id, own]) => [id, covered(own)]));
  const seconds = (spans) => spans.reduce((sum, { start, end }) => sum + end - start, 0);
  const all = [...spoken.values()].flat();
  return {
    lanes,
    talk: new Map([...spoken].map(([id, spans]) => [id, seconds(spans)])),
    total: seconds(all),
    speech: covered(all),
    overlap: covered(all, 2),
  };
});
