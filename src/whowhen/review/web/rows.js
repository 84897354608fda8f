// The timeline's rows from top to bottom, which the labels, the plot and the pointer share.

import { data, reference, summary } from "review/model.js";
import { isVisible, shown, state } from "review/store.js";

export const ERRORS = { missed: "Missed", false_alarm: "False alarm", confusion: "Confusion" };
const HEIGHTS = {
  axis: 22,
  waveform: 58,
  speech: 30,
  errors: 45,
  reference: 20,
  heading: 24,
};

/** The pinned rows stay in view while the others scroll. */
export const layout = { pinned: [], scrolling: [], pinnedHeight: 0 };

function scrollingRows() {
  const { speakers } = shown();
  const rows = [];
  for (const speaker of speakers.filter(({ id }) => state.solo === null || isVisible(id))) {
    const spans = isVisible(speaker.id) ? summary(shown()).lanes.get(speaker.id) : [];
    rows.push({ kind: "speaker", speaker, spans });
    if (isVisible(speaker.id) && reference.has(speaker.partner)) {
      const name = speaker.partner;
      rows.push({ kind: "reference", speaker, name, spans: reference.get(name) });
    }
  }
  const paired = new Set(speakers.map(({ partner }) => partner));
  const unpaired = state.solo === null ? [...reference].filter(([name]) => !paired.has(name)) : [];
  if (unpaired.length) rows.push({ kind: "heading", name: "Only in the reference" });
  rows.push(...unpaired.map(([name, spans]) => ({ kind: "reference", name, spans })));
  return rows;
}

export function layOut() {
  const lane = Number(getComputedStyle(document.body).getPropertyValue("--lane"));
  let bottom = 0;
  const place = (row) => {
    const height = HEIGHTS[row.kind] ?? lane;
    bottom += height;
    return { ...row, top: bottom - height, height };
  };
  const kinds = ["axis", "waveform", "speech", ...(data.comparison ? ["errors"] : [])];
  layout.pinned = kinds.map((kind) => place({ kind }));
  layout.pinnedHeight = bottom;
  layout.scrolling = scrollingRows().map(place);
}

/** The row at a height in the plot, when the lanes are scrolled by `scroll`. */
export function rowAt(y, scroll) {
  const [rows, place] =
    y < layout.pinnedHeight ? [layout.pinned, y] : [layout.scrolling, y + scroll];
  return rows.find(({ top, height }) => top <= place && place < top + height);
}
