// The edited result as a file that `whowhen convert` and `whowhen enroll` read.

import { element } from "review/dom.js";
import { data, original, speakersById, summary } from "review/model.js";

function download(text, suffix) {
  const href = URL.createObjectURL(new Blob([text]));
  const stem = data.result.recording.split("/").at(-1);
  element("a", { href, download: `${stem}.${suffix}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function saveJson(version) {
  const nameOf = (id) => speakersById(version).get(id)?.name ?? null;
  const { talk } = summary(version);
  const speaking = new Set(version.turns.map(({ speaker }) => speakersById(version).get(speaker)));
  const words = version.words.map(({ text, start, end, speaker, space }) => ({
    text,
    start,
    end,
    speaker: nameOf(speaker),
    space,
  }));
  const result = {
    ...data.result,
    made_with: { ...data.result.made_with, ...(version !== original && { edited: true }) },
    speakers: [...speaking].map(({ id, name, gender }) => ({
      label: name,
      seconds: Number(talk.get(id).toFixed(3)),
      gender,
    })),
    turns: version.turns.map((turn) => ({ ...turn, speaker: nameOf(turn.speaker) })),
    words: words.length ? words : undefined,
  };
  download(`${JSON.stringify(result, null, 1)}\n`, "json");
}

export function saveRttm(version) {
  const oneWord = (text) => text.replace(/[\s\p{Cc}]/gu, "_") || "_";
  const taken = new Set(version.speakers.map(({ name }) => name));
  const names = new Map();
  for (const { id, name } of version.speakers) {
    let word = oneWord(name);
    for (let number = 2; word !== name && taken.has(word); number++) {
      word = `${oneWord(name)}_${number}`;
    }
    taken.add(word);
    names.set(id, word);
  }
  const lines = version.turns.map(({ start, end, speaker }) => {
    const times = `${start.toFixed(3)} ${(end - start).toFixed(3)}`;
    const recording = oneWord(data.result.recording);
    return `SPEAKER ${recording} 1 ${times} <NA> <NA> ${names.get(speaker)} <NA> <NA>\n`;
  });
  download(lines.join(""), "rttm");
}
