"""Asks Whisper what it hears in a clip, and how much likelier that is than the script."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from msgspec.structs import replace
from rapidfuzz.distance import Postfix, Prefix
from whisper.tokenizer import get_tokenizer

from ccfqa.languages import Language
from ccfqa.records import Difference, Recognised
from ccfqa.speech import loading
from ccfqa.speech.audio import Samples
from ccfqa.speech.compare import stretches, with_script_in
from ccfqa.speech.decoding import Decoder, Scored
from ccfqa.speech.gate import Clip
from ccfqa.speech.network import FULL_WINDOW, Memory, Network, window_for
from ccfqa.speech.precision import Precision

WEIGHED = 4
UNSCRIPTED_TOKENS = 200


class Recognizer:
    def __init__(self, model: str, root: Path, precision: Precision | None = None) -> None:
        weights = loading.load(model, root)
        self.network = Network(weights, precision or Precision.best())
        self.decoder = Decoder(
            self.network, get_tokenizer(weights.is_multilingual, num_languages=weights.num_languages)
        )
        self.batch = self.network.precision.batch()

    def recognise(self, clips: Sequence[Clip], full_window: bool = False) -> list[Recognised]:
        windows = [FULL_WINDOW if full_window else window_for(clip.samples) for clip in clips]
        found: dict[int, Recognised] = {}
        for window, group in groupby(sorted(range(len(clips)), key=windows.__getitem__), windows.__getitem__):
            numbers = list(group)
            for batch in (numbers[at : at + self.batch] for at in range(0, len(numbers), self.batch)):
                memory = self.network.encode([clips[n].samples for n in batch], window)
                found.update(zip(batch, self.weigh(memory, [clips[n] for n in batch]), strict=True))
        return [found[n] for n in range(len(clips))]

    def transcribe(self, samples: Samples, language: Language) -> str:
        """With no script to go by, the whole window is worth its time."""
        memory = self.network.encode([samples], FULL_WINDOW)
        return self.decoder.transcribe(memory, [language.whisper], [""], UNSCRIPTED_TOKENS)[0].strip()

    def weigh(self, memory: Memory, clips: Sequence[Clip]) -> list[Recognised]:
        languages = [clip.language.whisper for clip in clips]
        transcripts = self.decoder.transcribe(memory, languages, list(map(_as_whisper_writes, clips)))
        own = [Scored(n, languages[n], transcript) for n, transcript in enumerate(transcripts)]
        rivals = [_rivals(clip, each) for clip, each in zip(clips, own, strict=True)]
        texts = [
            text
            for n, group in enumerate(rivals)
            if group
            for text in [own[n], *(rival for _, rival in group if rival)]
        ]
        heard, expected = (self.decoder.score(each, texts) for each in (memory, self.network.silence))

        def weighed(difference: Difference, ours: Scored, rival: Scored) -> Difference:
            one, other = self.decoder.tokens(ours.text), self.decoder.tokens(rival.text)
            start = Prefix.similarity(one, other)
            end = len(one) - Postfix.similarity(one[start:], other[start:])
            return replace(
                difference,
                ratio=round(sum(heard[ours]) - sum(heard[rival]), 2),
                prior=round(sum(expected[ours]) - sum(expected[rival]), 2),
                doubt=round(-sum(heard[ours][start : max(start + 1, end)]), 3),
            )

        return [
            Recognised(
                ours.text.strip(),
                tuple(
                    weighed(difference, ours, rival) if rival else difference for difference, rival in group
                ),
                doubt=round(-sum(heard[ours]) / len(heard[ours]), 3) if group else 0,
                own_language=round(chances.get(ours.language, 1) + chances.get(clip.language.kin, 0), 4),
            )
            for clip, ours, group, chances in zip(
                clips, own, rivals, self.decoder.languages(memory, len(clips)), strict=True
            )
        ]


def _rivals(clip: Clip, transcript: Scored) -> list[tuple[Difference, Scored | None]]:
    """Each difference and, for the widest, the transcript with the script's words put back just there.

    Whisper's own case, punctuation and spelling stand everywhere else in both texts, so they cancel out.
    """
    places = stretches(clip.script, transcript.text, clip.language)
    widest = sorted(places, key=lambda place: -place.edits)[:WEIGHED]
    return [
        (
            Difference(place.wanted, place.heard, place.edits),
            transcript._replace(text=with_script_in(place, clip.language)) if place in widest else None,
        )
        for place in places
    ]


def _as_whisper_writes(clip: Clip) -> str:
    space = "" if clip.language.script in ("Hans", "Hant", "Jpan") else " "
    return space + clip.script[:1].upper() + clip.script[1:]
