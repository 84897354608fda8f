// Starts each part, and redraws the parts when what they show has changed.

import { markIteration, startClustering } from "review/clustering.js";
import { enableButtons, startCommands } from "review/commands.js";
import { byId } from "review/dom.js";
import { drawLabels, revealLane } from "review/labels.js";
import { drawPanels, drawTransport, startPanels } from "review/panels.js";
import { startPlayer } from "review/player.js";
import { drawOverview, drawOverviewWindow, drawPlot } from "review/plot.js";
import { startPointer } from "review/pointer.js";
import { layOut } from "review/rows.js";
import { isEdited, on, state } from "review/store.js";
import { drawTranscript, followPlayhead, startTranscript } from "review/transcript.js";

const pending = new Set();
let revealed = null;

/** Runs each job once before the next paint, however often it is asked for. */
const soon =
  (...jobs) =>
  () => {
    if (!pending.size) {
      requestAnimationFrame(() => {
        const due = [...pending];
        pending.clear();
        for (const job of due) job();
      });
    }
    for (const job of jobs) pending.add(job);
  };

function drawState() {
  layOut();
  drawLabels();
  drawPanels();
  drawTranscript();
  markIteration();
  enableButtons();
  if (state.turn && state.turn !== revealed) revealLane(state.turn.speaker);
  revealed = state.turn;
  soon(drawPlot, drawOverview, drawOverviewWindow, drawTransport)();
}

startPanels();
startCommands();
startPointer();
startTranscript();
startClustering();
startPlayer();
drawState();

on("state", drawState);
on("view", soon(drawPlot, drawOverviewWindow));
on("time", soon(drawPlot, drawOverviewWindow, drawTransport, followPlayhead));
byId("lanes").onscroll = soon(drawPlot);
new ResizeObserver(soon(drawPlot, drawOverview)).observe(byId("timeline"));
matchMedia("(prefers-color-scheme: dark)").onchange = soon(drawPlot, drawOverview);
addEventListener("resize", soon(drawState));
addEventListener("beforeunload", (event) => isEdited() && !state.kept && event.preventDefault());
