// Playing the audio: all of it, one turn, or only the speaker who is soloed.

import { byId, fromBase64 } from "review/dom.js";
import { data, duration, summary } from "review/model.js";
import { clamp, firstWhere, covered, remembered } from "review/spans.js";
import { announce, inView, reveal, shown, state } from "review/store.js";

const TICK_MILLISECONDS = 20; // a timer, because animation frames stop in a background tab
const SEEK_ERROR = 0.02; // seconds by which a browser may land before the time asked for
const audio = byId("player");
const spoken = remembered(covered);
let [position, stopAt, timer] = [0, Infinity, undefined];

export const now = () => position;
export const isPlaying = () => !audio.paused;

export function seek(time) {
  position = clamp(time, 0, duration);
  audio.currentTime = position;
  stopAt = Infinity;
  reveal(position);
  announce("time");
}

export function play(start = position, end = Infinity) {
  seek(start);
  stopAt = end;
  // A pause cancels the promise, and a file that cannot be played is reported by "error".
  audio.play().catch(() => {});
}

export function toggle() {
  if (isPlaying()) return audio.pause();
  const last = state.solo === null ? data.seconds : (soloTurns().at(-1)?.end ?? 0);
  play(position < last - SEEK_ERROR ? position : 0);
}

const soloTurns = () => spoken(summary(shown()).lanes.get(state.solo));

function tick() {
  const follows = inView(position); // the view stays where the user has moved it
  position = audio.currentTime;
  if (position >= stopAt) {
    audio.pause();
    position = stopAt;
  } else if (state.solo !== null && stopAt === Infinity) {
    const next = soloTurns()[firstWhere(soloTurns(), (turn) => turn.end > position)];
    if (!next) audio.pause();
    else if (next.start > position + SEEK_ERROR) seek(next.start);
  }
  if (follows && !state.draft) reveal(position);
  announce("time");
}

export function startPlayer() {
  audio.onplay = audio.onpause = () => {
    clearInterval(timer);
    if (isPlaying()) timer = setInterval(() => isPlaying() && tick(), TICK_MILLISECONDS);
    announce("time");
  };
  byId("speed").onchange = ({ target }) => {
    audio.defaultPlaybackRate = audio.playbackRate = Number(target.value);
  };
  audio.onerror = () => (byId("lost-audio").hidden = false);
  byId("lost-audio").onchange = ({ target }) => {
    byId("lost-audio").hidden = true;
    audio.src = URL.createObjectURL(target.files[0]);
  };
  const embedded = byId("sound").textContent;
  if (data.link) audio.src = data.link;
  else if (embedded) {
    audio.src = URL.createObjectURL(new Blob([fromBase64(embedded)], { type: "audio/webm" }));
  }
}
