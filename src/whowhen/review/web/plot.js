// Drawing the timeline. Only what is in view is drawn, and at most one bar for each pixel.

import { byId, clock, fromBase64, surface } from "review/dom.js";
import { colourOf, data, duration, speakersById, summary } from "review/model.js";
import { now } from "review/player.js";
import { ERRORS, layout } from "review/rows.js";
import { between, remembered, toSpans } from "review/spans.js";
import { comparison, isStale, isVisible, shown, state, view } from "review/store.js";

const TICK_STEPS = [
  0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200,
];
const TICK_SPACING = 70; // pixels
const ROUND_FROM = 7; // pixels of width from which a bar has round corners
const STRIP = 13; // pixels
const WORD_ZOOM = 140; // pixels a second from which the words are written in their lanes
const FONT = "11px system-ui, sans-serif";

const errorSpans = remembered(toSpans);
const wordsInOrder = remembered((words) => words.toSorted((a, b) => a.start - b.start));

/** The peaks, then the mean of each two of those, and so on. */
const pyramid = [fromBase64(data.peaks)];
while (pyramid.at(-1).length > 1) {
  const fine = pyramid.at(-1);
  const coarse = new Uint8Array(Math.ceil(fine.length / 2));
  for (let i = 0; i < coarse.length; i++)
    coarse[i] = (fine[2 * i] + (fine[2 * i + 1] ?? 0) + 1) >> 1;
  pyramid.push(coarse);
}

/** A canvas with the stretch of time that it shows. */
function painter(canvas, start, length) {
  const { context, width, height } = surface(canvas);
  const style = getComputedStyle(canvas);
  const x = (time) => ((time - start) / length) * width;
  const theme = (name) => style.getPropertyValue(`--${name}`);
  const box = (colour, ...rectangle) => {
    context.fillStyle = colour;
    context.fillRect(...rectangle);
  };
  const visible = (spans) => between(spans, start, start + length);
  const edges = (span) => {
    const left = Math.max(x(span.start), -9);
    return [left, Math.max(Math.min(x(span.end), width + 9) - left, 1)];
  };
  const bars = (spans, colour, top, tall, { hollow = false } = {}) => {
    context.fillStyle = context.strokeStyle = colour;
    let reached = -Infinity;
    for (const span of visible(spans)) {
      const [left, wide] = edges(span);
      const [from, to] = [Math.max(Math.round(left), reached), Math.round(left + wide)];
      if (to <= reached) continue;
      reached = to;
      if (hollow) context.globalAlpha = wide < ROUND_FROM ? 0.6 : 1;
      if (wide < ROUND_FROM) {
        context.fillRect(from, top, to - from, tall); // many times as fast as a path
        continue;
      }
      context.beginPath();
      context.roundRect(left + 0.5, top, wide - 1, tall, Math.min(4, tall / 5, wide / 6));
      if (hollow) {
        context.stroke();
        context.globalAlpha = 0.25;
      }
      context.fill();
    }
    context.globalAlpha = 1;
  };
  context.font = FONT;
  context.textBaseline = "middle";
  return { context, width, height, x, theme, box, visible, edges, bars };
}

function ticks({ width }) {
  const step = TICK_STEPS.find((s) => (s / view.length) * width >= TICK_SPACING) ?? view.length / 3;
  const first = Math.ceil(view.start / step);
  const count = Math.floor((view.start + view.length) / step) - first + 1;
  const decimals = step < 0.1 ? 2 : Number(step < 1);
  return Array.from({ length: count }, (_, index) => [(first + index) * step, decimals]);
}

function drawWaveform(paint, top, height) {
  const version = shown();
  const owners = new Array(paint.width).fill(null);
  for (const turn of paint.visible(version.turns).filter(({ speaker }) => isVisible(speaker))) {
    const [left, right] = [turn.start, turn.end].map((time) =>
      Math.max(Math.round(paint.x(time)), 0),
    );
    owners.fill(turn.speaker, left, right);
  }
  const perPixel = (view.length * data.peakRate) / paint.width;
  // Close up, each pixel shows its loudest frame; far out, the loudest of a few averages.
  const level = Math.min(Math.max(Math.floor(Math.log2(perPixel / 4)), 0), pyramid.length - 1);
  const [peaks, step] = [pyramid[level], perPixel / 2 ** level];
  const first = (view.start * data.peakRate) / 2 ** level;
  let owner;
  for (let column = 0; column < paint.width; column++) {
    const from = Math.floor(first + column * step);
    let peak = peaks[from] ?? 0;
    for (let i = from + 1; i < first + (column + 1) * step; i++)
      peak = Math.max(peak, peaks[i] ?? 0);
    if (owners[column] !== owner) {
      owner = owners[column];
      const speaker = speakersById(version).get(owner);
      paint.context.fillStyle = speaker ? colourOf(speaker) : paint.theme("wave");
    }
    const tall = Math.max((peak / 255) * (height - 6), 1);
    paint.context.fillRect(column, top + (height - tall) / 2, 1, tall);
  }
}

function drawWords(paint, speaker, top, height) {
  const { context } = paint;
  context.textAlign = "center";
  for (const word of paint.visible(wordsInOrder(state.version.words))) {
    if (word.speaker !== speaker.id) continue;
    const [left, wide] = paint.edges(word);
    context.globalAlpha = 0.85;
    paint.bars([word], paint.theme("card"), top + height / 2 - 7, 14);
    Object.assign(context, { globalAlpha: 1, fillStyle: paint.theme("ink") });
    const fits = Math.floor((1.4 * wide * word.text.length) / context.measureText(word.text).width);
    const text = fits < word.text.length ? `${word.text.slice(0, fits)}…` : word.text;
    context.fillText(text, left + wide / 2, top + height / 2 + 1, Math.max(wide - 5, 1));
  }
  context.textAlign = "start";
}

function outline(paint, span, top, height) {
  const [left, wide] = paint.edges(span);
  Object.assign(paint.context, { strokeStyle: paint.theme("ink"), lineWidth: 2 });
  paint.context.beginPath();
  paint.context.roundRect(left, top, wide, height, 4);
  paint.context.stroke();
  for (const edge of wide > 24 ? [left, left + wide] : []) {
    paint.box(paint.theme("ink"), edge - 2.5, top + 5, 5, height - 10);
  }
}

/** Thin lanes, one for each line of their label. */
function drawStrips(paint, top, height, strips, colours) {
  strips.forEach((spans, index) => {
    const place = top + (height - STRIP * strips.length) / 2 + STRIP * index + 2;
    paint.box(paint.theme("faint"), 0, place, paint.width, STRIP - 4);
    paint.bars(spans, paint.theme(colours[index]), place, STRIP - 4);
  });
}

const DRAW = {
  axis(paint, top, height) {
    for (const [time, decimals] of ticks(paint)) {
      paint.box(paint.theme("line"), Math.round(paint.x(time)), top + 5, 1, height - 5);
      paint.context.fillStyle = paint.theme("muted");
      paint.context.fillText(clock(time, decimals), paint.x(time) + 5, top + 12);
    }
  },
  waveform: drawWaveform,
  speech(paint, top, height) {
    const { speech, overlap } = summary(shown());
    drawStrips(paint, top, height, [speech, overlap], ["wave", "ink"]);
  },
  errors(paint, top, height) {
    const strips = Object.keys(ERRORS).map((kind) => errorSpans(comparison().errors[kind]));
    drawStrips(
      paint,
      top,
      height,
      strips,
      strips.map(() => (isStale() ? "wave" : "error")),
    );
  },
  speaker(paint, top, height, { speaker, spans }) {
    const { draft, turn } = state;
    const still = draft ? spans.filter((span) => span !== draft.old) : spans;
    paint.box(paint.theme("faint"), 0, top, paint.width, 1);
    paint.bars(still, colourOf(speaker), top + 5, height - 10);
    if (draft?.speaker === speaker.id) paint.bars([draft], colourOf(speaker), top + 5, height - 10);
    if (!isVisible(speaker.id)) return;
    if (state.iteration === null && paint.width / view.length > WORD_ZOOM) {
      drawWords(paint, speaker, top, height);
    }
    const chosen = draft ?? turn;
    if (chosen?.speaker === speaker.id) outline(paint, chosen, top + 4, height - 8);
  },
  reference(paint, top, height, { speaker, spans }) {
    paint.context.lineWidth = 1;
    paint.bars(spans, colourOf(speaker), top + 3.5, height - 9, { hollow: true });
  },
  heading(paint, top, height) {
    paint.box(paint.theme("faint"), 0, top, paint.width, height);
  },
};

export function drawPlot() {
  const [lanes, canvas] = [byId("lanes"), byId("plot")];
  canvas.style.height = `${Math.min(lanes.clientHeight, byId("labels").offsetHeight)}px`;
  const paint = painter(canvas, view.start, view.length);
  for (const [time] of ticks(paint)) {
    paint.box(paint.theme("faint"), Math.round(paint.x(time)), 0, 1, paint.height);
  }
  for (const row of layout.scrolling) {
    const top = row.top - lanes.scrollTop;
    if (top + row.height > layout.pinnedHeight && top < paint.height) {
      DRAW[row.kind](paint, top, row.height, row);
    }
  }
  paint.box(paint.theme("card"), 0, 0, paint.width, layout.pinnedHeight);
  paint.box(paint.theme("line"), 0, layout.pinnedHeight, paint.width, 1);
  for (const row of layout.pinned) DRAW[row.kind](paint, row.top, row.height, row);
  paint.box(paint.theme("ink"), paint.x(now()) - 0.75, 0, 1.5, paint.height);
}

/** The whole recording in small, its speakers taking turns over at most `mostLevels` lines. */
export function drawWhole(canvas, version, mostLevels) {
  const paint = painter(canvas, 0, duration);
  const levels = Math.min(version.speakers.length, mostLevels);
  const tall = (paint.height - 8) / levels;
  version.speakers.forEach((speaker, index) => {
    const turns = summary(version).lanes.get(speaker.id);
    paint.bars(turns, colourOf(speaker), 4 + (index % levels) * tall, tall);
  });
}

export const drawOverview = () => drawWhole(byId("overview"), shown(), 6);

export function drawOverviewWindow() {
  const place = (name, time) =>
    byId("whole").style.setProperty(name, `${(100 * time) / duration}%`);
  place("--start", view.start);
  place("--length", view.length);
  place("--now", now());
}
