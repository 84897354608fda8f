// The column of names beside the timeline.

import { hide, renameSpeaker, solo } from "review/actions.js";
import { byId, clock, element, icon, nameTag, percent, swatch } from "review/dom.js";
import { colourOf, summary } from "review/model.js";
import { ERRORS, layout } from "review/rows.js";
import { isVisible, shown, state, update } from "review/store.js";

const lines = (texts) => texts.map((text) => element("span", {}, text));
const whenWide = (text) => element("span", { className: "wide" }, text);

function toggle(symbol, title, pressed, onclick) {
  const properties = { className: "icon", title, ariaLabel: title, ariaPressed: pressed, onclick };
  return element("button", properties, icon(symbol));
}

function speakerLabel({ speaker }) {
  const { id, name } = speaker;
  const { talk, total } = summary(shown());
  const field = element("input", {
    value: name,
    title: name,
    ariaLabel: `Name of ${name}`,
    dir: "auto",
    spellcheck: false,
    readOnly: state.iteration !== null,
    onfocus() {
      if (state.speaker !== id) update({ speaker: id, turn: null });
      field.select();
    },
    onblur() {
      const typed = field.value.trim();
      field.value = name;
      if (typed && typed !== name) renameSpeaker(id, typed);
    },
    onkeydown({ key, isComposing }) {
      if (key === "Escape") field.value = name;
      if (!isComposing && (key === "Enter" || key === "Escape")) field.blur();
    },
  });
  const time = [
    clock(Math.round(talk.get(id))),
    whenWide(` · ${percent(talk.get(id) / (total || 1))}`),
  ];
  return [
    swatch(colourOf(speaker)),
    field,
    element("span", { className: "talk", title: "Talk time" }, ...time),
    toggle("ears", `Show and play only ${name}`, state.solo === id, () => solo(id)),
    toggle("eye", `Hide ${name}`, state.hidden.has(id), () => hide(id)),
  ];
}

const CONTENTS = {
  axis: () => [],
  waveform: () => ["Waveform"],
  speech: () => lines(["Speech", "Overlap"]),
  errors: () => lines(Object.values(ERRORS)),
  speaker: speakerLabel,
  reference: ({ speaker, name }) => [
    swatch(colourOf(speaker)),
    nameTag(name),
    element("span", { className: "talk wide" }, "reference"),
  ],
  heading: ({ name }) => [name],
};

/** What a label shows. Labels that stay the same are kept, and with them the focus and a click. */
function signature({ kind, speaker, name, height }) {
  const { talk, total } = summary(shown());
  const times = speaker && [talk.get(speaker.id), percent(talk.get(speaker.id) / total)];
  const own = speaker && [times, state.solo, state.hidden.has(speaker.id)];
  return JSON.stringify([kind, speaker, name, height, own, state.iteration]);
}

function label(row) {
  const made = element("div", { className: `row ${row.kind}` }, ...CONTENTS[row.kind](row));
  made.style.height = `${row.height}px`;
  made.dataset.signature = signature(row);
  return made;
}

export function drawLabels() {
  const column = byId("labels");
  if (!column.firstChild) {
    column.append(element("div", { className: "pinned" }, ...layout.pinned.map(label)));
  }
  const old = [...column.children].slice(1);
  const focused = document.activeElement;
  layout.scrolling.forEach((row, index) => {
    let made = old[index];
    if (made?.dataset.signature !== signature(row)) {
      made = label(row);
      const place = old[index] ? [...old[index].children].indexOf(focused) : -1;
      if (old[index]) old[index].replaceWith(made);
      else column.append(made);
      if (focused.tagName === "BUTTON") made.children[place]?.focus();
    }
    const isLane = row.kind === "speaker";
    made.classList.toggle("current", isLane && row.speaker.id === state.speaker);
    made.classList.toggle("off", isLane && !isVisible(row.speaker.id));
  });
  for (const spare of old.slice(layout.scrolling.length)) spare.remove();
}

/** Scrolls the lanes so that a speaker's can be seen. */
export function revealLane(id) {
  const row = layout.scrolling.find(({ kind, speaker }) => kind === "speaker" && speaker.id === id);
  if (!row) return;
  const lanes = byId("lanes");
  const least = row.top + row.height - lanes.clientHeight;
  lanes.scrollTop = Math.min(Math.max(lanes.scrollTop, least), row.top - layout.pinnedHeight);
}
