"""Labels that last across recordings, with nobody enrolled."""

import json
import logging
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from whowhen.errors import InputError
from whowhen.frames import Floats
from whowhen.timeline import Diarization
from whowhen.voices.matching import matches

_VERSION = 1
_MARGIN = 0.08  # beyond what a name needs: a wrong link spreads to all later recordings
_ENOUGH_SECONDS = 60.0  # more of one recording says nothing new about a person


class Links:
    """Everyone heard so far. The file has a line of JSON a recording, and only ever grows.

    Voiceprints of another network cannot be compared, so their labels are merely kept free.
    """

    def __init__(self, path: str | Path | None = None) -> None:
        self._path = None if path is None else Path(path)
        self._count = 0
        self._heard: dict[tuple[object, ...], dict[str, Floats]] = {}  # by recording
        self._people: defaultdict[str, dict[str, Floats]] = defaultdict(dict)  # by network
        if self._path and self._path.exists():
            for line in self._path.read_bytes().splitlines():
                try:
                    entry = json.loads(line)
                except ValueError:
                    continue  # cut short by a crash, so its result was never saved
                if entry["version"] > _VERSION:
                    raise InputError(f"{path}: was written by a later release of whowhen")
                self._remember(entry)

    def label(self, result: Diarization) -> Diarization:
        """`result` under lasting labels. Speakers who have a name keep it."""
        models = result.made_with.get("models", {})
        network = models.get("voiceprints", "") + models.get("excerpts", "")
        if self._people and network not in self._people:
            logging.getLogger("whowhen").warning(
                "the earlier results were linked by another voiceprint network: redo them to link"
            )
        people, seconds = self._people[network], result.speakers
        named = result.made_with.get("named", ())
        strangers = [label for label in seconds if label not in named]
        heard = [label for label in strangers if label in result.voiceprints]
        prints, known = np.array([result.voiceprints[label] for label in heard]), list(people)
        pairs = matches(prints, np.array(list(people.values()))[:, None], _MARGIN)
        labels = {heard[row]: known[index] for row, index in pairs.items()}
        count = self._count
        for label in strangers:
            while label not in labels:
                if f"SPEAKER_{count:02d}" not in named:
                    labels[label] = f"SPEAKER_{count:02d}"
                count += 1
        weighted = {
            labels[label]: (voiceprint * min(seconds[label], _ENOUGH_SECONDS)).round(3).tolist()
            for label, voiceprint in zip(heard, prints, strict=True)
        }
        # Every array is called "audio", so only a name from elsewhere shows that it is a repeat.
        name = f"audio {len(self._heard)}" if result.recording == "audio" else result.recording
        entry = {"version": _VERSION, "network": network, "recording": name}
        entry |= {"duration": result.duration, "labels": count, "people": weighted}
        if self._path:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("a", encoding="ascii") as file:
                file.write("\n" + json.dumps(entry))
        self._remember(entry)
        return result.renamed(labels)

    def _remember(self, entry: dict[str, Any]) -> None:
        """A recording that is diarized again replaces what it said before."""
        key = entry["network"], entry["recording"], entry["duration"]
        people = self._people[entry["network"]]
        for label, voiceprint in self._heard.get(key, {}).items():
            people[label] = people[label] - voiceprint
            if np.abs(people[label]).max() < 1e-6:
                del people[label]
        self._heard[key] = {label: np.array(values) for label, values in entry["people"].items()}
        for label, voiceprint in self._heard[key].items():
            people[label] = people.get(label, 0) + voiceprint
        self._count = max(self._count, entry["labels"])
