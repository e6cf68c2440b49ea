"""The paper's measure of a reading: WER, or CER where words are not spaced."""

import jiwer

from ccfqa.languages import Language
from ccfqa.text.scripts import converter
from ccfqa.text.words import tokens


def units(text: str, language: Language) -> list[str]:
    # Whisper writes Chinese in whichever script it likes.
    if language.script in ("Hans", "Hant"):
        text = converter("t2s" if language.script == "Hans" else "s2t").convert(
            converter("t2s").convert(text)
        )
    found = tokens(text.replace("ё", "е"))
    return list("".join(found)) if language.unit == "character" else found


def compare(script: str, transcript: str, language: Language) -> tuple[float, tuple[tuple[str, str], ...]]:
    """The error rate, and each stretch of the script with what was heard in its place."""
    wanted, heard = units(script, language), units(transcript, language)
    alignment = jiwer.process_words(" ".join(wanted), " ".join(heard))
    gap = "" if language.unit == "character" else " "
    differences = tuple(
        (gap.join(wanted[c.ref_start_idx : c.ref_end_idx]), gap.join(heard[c.hyp_start_idx : c.hyp_end_idx]))
        for c in alignment.alignments[0]
        if c.type != "equal"
    )
    return float(alignment.wer), differences
