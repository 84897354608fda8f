"""The default engine: local segmentation, voiceprints, clustering, and decoding again."""

from dataclasses import dataclass
from functools import partial

from whowhen.clustering.bandwidth import across_bandwidths
from whowhen.clustering.confidence import confident_turns
from whowhen.clustering.overlaps import speakers_of_rows
from whowhen.clustering.second_opinion import (
    MODEL_EXCERPTS,
    OWN_EXCERPTS,
    by_own_network,
    by_voice_model,
    heard_again,
)
from whowhen.clustering.speakers import find_speakers
from whowhen.clustering.voices import summed, unit
from whowhen.job import Job
from whowhen.models.cohort import cohort
from whowhen.models.hub import SEGMENTATION
from whowhen.models.segmentation import Segmenter
from whowhen.models.voice_model import VoiceModel
from whowhen.options import Options
from whowhen.speech.evidence import Listener
from whowhen.speech.talk import find_talk
from whowhen.timeline import Diarization


@dataclass(frozen=True)
class Settings:
    """There are none: the engine calibrates itself on each recording."""


class Pipeline:
    """Without a `segmenter`, this is the `fast` engine."""

    def __init__(self, options: Options, segmenter: Segmenter | None) -> None:
        self.listener = Listener(options.device, segmenter)
        self.models = self.listener.models
        if segmenter:
            self.models["segmentation"] = SEGMENTATION.sha256
        self.voice_model = None
        if options.voice_model is not None:
            self.voice_model = VoiceModel(options.voice_model, options.models, options.device)
            self.models["voice_model"] = self.voice_model.network.sha256

    def __call__(self, job: Job) -> Diarization:
        evidence = self.listener(job.audio, job.threads, job.progress)
        talk = find_talk(evidence, job.speech, job.uem)
        if not len(talk.alone):
            return Diarization(duration=evidence.seconds)
        job.progress("clustering", 0.9)
        own = by_own_network(self.listener.excerpts, evidence.bands, job.threads)
        opinions = [partial(heard_again, own, OWN_EXCERPTS, cohort=cohort("excerpts"))]
        if self.voice_model:
            opinions.append(
                partial(heard_again, by_voice_model(self.voice_model, job), MODEL_EXCERPTS)
            )
        reunite = partial(across_bandwidths, self.listener.excerpts, evidence.bands)
        labels, prints = find_speakers(evidence, talk, job.speakers, opinions, reunite, job.threads)
        centres = unit(summed(evidence.prints, talk.alone, labels))
        layers = speakers_of_rows(evidence, talk, labels, centres)
        return Diarization(
            confident_turns(evidence.prints, layers, centres),
            duration=evidence.seconds,
            voiceprints={str(i): tuple(values) for i, values in enumerate(prints.tolist())},
        )


def load(settings: Settings, options: Options) -> Pipeline:
    return Pipeline(options, Segmenter(options.models, options.device))
