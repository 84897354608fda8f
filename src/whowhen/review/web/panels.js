// The header, the bar for editing, and the comparison with the reference.

import { NEW_SPEAKER, mergeSpeakers, reassignTurn, resizeTurn } from "review/actions.js";
import { byId, clock, counted, element, nameTag, percent, swatch } from "review/dom.js";
import { pair } from "review/edits.js";
import { colourOf, data, duration, iterations, reference } from "review/model.js";
import { isPlaying, now } from "review/player.js";
import { ERRORS } from "review/rows.js";
import { commit, comparison, isEdited, isStale, shown, state } from "review/store.js";

const partners = [null, ...reference.keys()];
let mapped; // the speakers that the mapping shows

function drawHeader() {
  const { speakers, turns } = shown();
  const facts = [
    clock(duration),
    counted(speakers.length, "speaker"),
    counted(turns.length, "turn"),
  ];
  if (data.result.engine) facts.push(`${data.result.engine} engine`);
  byId("facts").textContent = facts.join(" · ");
  const kept = state.kept ? "Edits are kept in this browser" : "Save before closing this page";
  byId("kept").textContent = isEdited() ? kept : "";
}

function drawEditing() {
  const { version, turn, speaker, iteration } = state;
  byId("editing").hidden = iteration !== null;
  byId("preview").hidden = iteration === null;
  if (iteration !== null) {
    const title = iteration ? `iteration ${iteration} of ${iterations.length - 1}` : "the start";
    byId("previewed").textContent = `Showing ${title} of the clustering.`;
    return;
  }
  const options = (speakers) => speakers.map(({ id, name }) => new Option(name, id));
  const others = version.speakers.filter(({ id }) => id !== speaker);
  byId("merge").hidden = speaker === null || !others.length;
  byId("merge").replaceChildren(new Option("Merge speaker into…", ""), ...options(others));
  byId("hint").hidden = turn !== null;
  byId("turn").hidden = turn === null;
  if (!turn) return;
  byId("reassign").replaceChildren(
    ...options(version.speakers),
    new Option("New speaker", NEW_SPEAKER),
  );
  byId("reassign").value = turn.speaker;
  byId("start").value = turn.start;
  byId("end").value = turn.end;
  byId("confidence").textContent = "confidence" in turn ? `${percent(turn.confidence)} sure` : "";
}

function partnerChoice(speaker) {
  const option = (name) => new Option(name ?? "nobody", partners.indexOf(name));
  const choice = element("select", { disabled: state.iteration !== null }, option(speaker.partner));
  // A hundred lists of a hundred names are filled only when they are opened.
  choice.onfocus = choice.onpointerdown = () => {
    if (choice.length === partners.length) return;
    choice.replaceChildren(...partners.map(option));
    choice.value = partners.indexOf(speaker.partner);
  };
  choice.onchange = () => commit(pair(state.version, speaker, partners[choice.value]));
  return element("label", {}, swatch(colourOf(speaker)), nameTag(speaker.name), "is", choice);
}

function drawComparison() {
  const { rates } = comparison();
  const figure = (kind, title) =>
    element("div", {}, element("dt", {}, title), element("dd", {}, percent(rates[kind], 1)));
  byId("figures").replaceChildren(
    figure("der", "DER"),
    ...Object.entries(ERRORS).map(([kind, title]) => figure(kind, title)),
    figure("jer", "JER"),
  );
  const scope = state.iteration === null ? "" : `iteration ${state.iteration}, `;
  const collar = data.collar ? `collar ${data.collar} s` : "no collar";
  byId("scope").textContent = isStale() ? "of the original, before edits" : scope + collar;
  document.body.classList.toggle("stale", isStale());
  if (mapped !== shown().speakers) {
    mapped = shown().speakers;
    byId("mapping").replaceChildren(...mapped.map(partnerChoice));
  }
}

export function drawPanels() {
  drawHeader();
  drawEditing();
  if (data.comparison) drawComparison();
}

export function drawTransport() {
  const button = document.querySelector("[data-do=play]");
  const label = isPlaying() ? "Pause" : "Play";
  byId("now").textContent = clock(now(), 1);
  if (button.ariaLabel === label) return;
  button.ariaLabel = label;
  button.querySelector("use").setAttribute("href", `#${label.toLowerCase()}`);
}

export function startPanels() {
  byId("length").textContent = ` / ${clock(duration)}`;
  byId("warnings").append(...data.result.warnings.map((text) => element("li", {}, text)));
  byId("comparison").hidden = !data.comparison;
  byId("reassign").onchange = ({ target }) => reassignTurn(Number(target.value));
  byId("merge").onchange = ({ target }) => mergeSpeakers(state.speaker, Number(target.value));
  byId("start").onchange = byId("end").onchange = () =>
    state.turn && resizeTurn(byId("start").valueAsNumber, byId("end").valueAsNumber);
}
