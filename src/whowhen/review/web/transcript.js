// The transcript, which follows the playhead; without words, the list of turns.
// Only the passages around the one being read are in the document.

import { hear } from "review/actions.js";
import { byId, clock, element, nameTag, percent, swatch } from "review/dom.js";
import { retype } from "review/edits.js";
import { colourOf, original, speakersById, summary } from "review/model.js";
import { now, play, seek } from "review/player.js";
import { byStart, covers, firstWhere, middle, nearest, remembered } from "review/spans.js";
import { commit, isVisible, state, update } from "review/store.js";

const WINDOW = 60; // passages
const PAUSE_SECONDS = 4;
const LONG_PASSAGE = 100; // words
const READING_MILLISECONDS = 4000; // after scrolling by hand, for which the playhead is not followed
const pane = byId("transcript");
const hasWords = original.words.length > 0;

let passages = [];
let drawn = []; // what `passages` was made from
let first = 0;
let nodes = new Map(); // of the words and passages in the document
let marked = [];
let scrolledAt = -Infinity;

const passagesOf = remembered(({ words, turns }) => {
  if (!hasWords) return turns.map((turn) => ({ ...turn, turn, words: [] }));
  const found = [];
  for (const word of words) {
    const last = found.at(-1);
    const limit = /[.!?。]$/.test(last?.words.at(-1).text) ? LONG_PASSAGE : 3 * LONG_PASSAGE;
    const goesOn = last?.speaker === word.speaker && word.start - last.end < PAUSE_SECONDS;
    if (goesOn && last.words.length < limit) {
      last.words.push(word);
      last.end = Math.max(last.end, word.end);
    } else found.push({ start: word.start, end: word.end, speaker: word.speaker, words: [word] });
  }
  return found;
});
const inOrder = remembered((spans) => spans.toSorted(byStart));

function turnOf(word) {
  return nearest(summary(state.version).lanes.get(word.speaker) ?? [], middle(word)) ?? null;
}

function startRetyping(word) {
  const node = nodes.get(word);
  node.contentEditable = "plaintext-only";
  node.focus();
  getSelection().selectAllChildren(node);
  node.onkeydown = (event) => {
    if (event.isComposing || (event.key !== "Enter" && event.key !== "Escape")) return;
    if (event.key === "Escape") node.textContent = word.text;
    event.preventDefault();
    event.stopPropagation();
    node.blur();
  };
  node.onblur = () => {
    const text = node.textContent.replace(/\s+/g, " ").trim();
    node.onblur = null;
    node.removeAttribute("contenteditable");
    getSelection().removeAllRanges();
    if (text !== word.text) commit(retype(state.version, word, text));
  };
}

export function retypeCurrentWord() {
  scrolledAt = -Infinity;
  followPlayhead();
  const word = nearest(inOrder(state.version.words), now());
  if (nodes.has(word)) startRetyping(word);
}

function wordNode(word) {
  const node = element("span", { className: "word" }, word.text);
  node.onclick = () => {
    if (node.isContentEditable) return;
    scrolledAt = performance.now();
    update({ turn: turnOf(word) });
    seek(word.start);
  };
  node.ondblclick = () => node.isContentEditable || startRetyping(word);
  nodes.set(word, node);
  return node;
}

function passageNode(passage) {
  const { start, end, words, turn, confidence } = passage;
  const speaker = speakersById(state.version).get(passage.speaker);
  const onclick = () => (turn ? hear(turn) : play(start, end));
  const who = [swatch(colourOf(speaker)), nameTag(speaker?.name ?? "No speaker")];
  const said = element("p", { className: "said", dir: "auto" });
  for (const word of words) said.append(word.spaced && said.firstChild ? " " : "", wordNode(word));
  if (turn) {
    Object.assign(said, { className: "said plain", onclick });
    said.style.setProperty("--seconds", end - start);
    said.append(swatch(colourOf(speaker)), `${(end - start).toFixed(1)} s`);
    if (confidence !== undefined) said.append(` · ${percent(confidence)} sure`);
  }
  const heading = element(
    "div",
    { className: "who", onclick },
    ...who,
    element("time", {}, clock(start)),
  );
  nodes.set(passage, element("div", { className: "passage" }, heading, said));
  return nodes.get(passage);
}

function render(from) {
  first = Math.max(Math.min(from, passages.length - WINDOW), 0);
  nodes = new Map();
  pane.replaceChildren(...passages.slice(first, first + WINDOW).map(passageNode));
  if (!passages.length) pane.append(element("p", { className: "empty" }, "No speech to show."));
}

/** Near either end of what is rendered, renders on without moving what is being read. */
function extend() {
  const rendered = passages.slice(first, first + WINDOW);
  const top = firstWhere(rendered, (passage) => nodes.get(passage).offsetTop >= pane.scrollTop);
  const before = first > 0 && top < WINDOW / 10;
  const below = pane.scrollHeight - pane.scrollTop - pane.clientHeight;
  const after = first + WINDOW < passages.length && below < pane.clientHeight / 2;
  if (!rendered[top] || !(before || after)) return;
  const offset = nodes.get(rendered[top]).offsetTop - pane.scrollTop;
  render(first + top - WINDOW / 4);
  pane.scrollTop = nodes.get(rendered[top]).offsetTop - offset;
}

export function drawTranscript() {
  const sources = [state.version, state.hidden, state.solo];
  if (sources.every((source, index) => source === drawn[index])) return;
  drawn = sources;
  const { scrollTop } = pane;
  const previewing = state.iteration !== null; // then hiding is about the iteration's clusters
  passages = passagesOf(state.version).filter(({ speaker }) => previewing || isVisible(speaker));
  render(first);
  pane.scrollTop = scrollTop;
}

export function followPlayhead() {
  const passage = nearest(inOrder(passages), now());
  if (!passage || document.activeElement.isContentEditable) return;
  const follows = performance.now() - scrolledAt > READING_MILLISECONDS;
  if (follows && !nodes.has(passage)) render(passages.indexOf(passage) - WINDOW / 4);
  const word = passage.words.findLast((each) => covers(each, now()));
  const current = [nodes.get(passage), nodes.get(word)].filter(Boolean);
  for (const node of marked) node.classList.toggle("current", current.includes(node));
  for (const node of current) node.classList.add("current");
  marked = current;
  const node = current.at(-1);
  if (!follows || !node) return;
  const place = node.offsetTop - pane.scrollTop;
  if (place < 0 || place > pane.clientHeight - 50) pane.scrollTop += place - pane.clientHeight / 5;
}

export function startTranscript() {
  byId("reading-title").textContent = hasWords ? "Transcript" : "Turns";
  pane.onscroll = extend;
  for (const type of ["wheel", "touchmove", "pointerdown"]) {
    pane.addEventListener(type, () => (scrolledAt = performance.now()), { passive: true });
  }
  byId("timeline").addEventListener("pointerdown", () => (scrolledAt = -Infinity));
}
