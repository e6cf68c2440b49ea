"""Decodes whatever browsers, phones and editors save, and writes the WAV that a release holds."""

import io
import wave
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from ccfqa.errors import Wanting
from ccfqa.records import Fault

RATE = 16_000
MAX_SECONDS = 60
MAX_BYTES = 50_000_000
# By FFmpeg's name, with the suffix to store it under. A playlist is not here, so nothing else is opened.
CONTAINERS = {
    "wav": "wav", "w64": "w64", "matroska": "webm", "ogg": "ogg", "mov": "m4a", "mp3": "mp3", "flac": "flac",
    "aac": "aac", "aiff": "aiff", "caf": "caf", "amr": "amr", "asf": "wma",
}  # fmt: skip

Samples = NDArray[np.float32]


class Unreadable(Wanting):
    fault = Fault.BROKEN


class TooLong(Unreadable):
    fault = Fault.TOO_LONG


@dataclass(frozen=True)
class Audio:
    samples: Samples
    """Mono, at 16 kHz."""
    clipped: float
    """The share of samples at full scale, before resampling rounded them off."""
    suffix: str


def read_file(path: Path) -> bytes:
    """No more than `decode` needs to refuse it. A file that cannot be read is as good as empty."""
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except (OSError, ValueError):
        return b""


def decode(content: bytes) -> Audio:
    if len(content) > MAX_BYTES:
        raise TooLong(f"The file is over {MAX_BYTES // 10**6} MB.")
    options = {"format_whitelist": ",".join(CONTAINERS), "protocol_whitelist": "none"}
    try:
        with av.open(io.BytesIO(content), "r", options=options, metadata_errors="ignore") as container:
            suffix = CONTAINERS[container.format.name.split(",")[0]]
            channels, rate = _channels(container)
    except (av.FFmpegError, ValueError, IndexError) as error:
        raise Unreadable("The file is not audio, or it is damaged.") from error
    # The loudest channel, not the mean: the other may be silent, or the same in opposite phase.
    mono = np.nan_to_num(channels[np.argmax(channels.std(axis=1))], posinf=0, neginf=0)
    return Audio(_resample(mono, rate), _share_clipped(mono), suffix)


def to_wav(samples: Samples) -> bytes:
    with io.BytesIO() as buffer:
        with wave.open(buffer, "wb") as file:
            file.setparams((1, 2, RATE, 0, "NONE", ""))
            file.writeframes((samples * 32768).round().clip(-32768, 32767).astype("<i2").tobytes())
        return buffer.getvalue()


_HEADER = to_wav(np.zeros(0, np.float32))


def load(path: Path) -> Samples:
    content = read_file(path)
    # A release's own kind of WAV needs no decoder, which takes twenty times as long.
    if content[8:40] == _HEADER[8:40] and len(_HEADER) < len(content) <= 2 * RATE * MAX_SECONDS:
        frames = min(int.from_bytes(content[40:44], "little"), len(content) - len(_HEADER)) // 2
        return np.asarray(np.frombuffer(content, "<i2", frames, len(_HEADER)) / 32768, np.float32)
    try:
        return decode(content).samples
    except Unreadable as error:
        raise type(error)(f"{path}: {error}" if path.is_file() else f"{path} does not exist.") from error


def seconds(path: Path) -> float:
    """From the header, where it is a plain WAV's."""
    try:
        with wave.open(str(path)) as file:
            return float(file.getnframes() / file.getframerate())
    except (wave.Error, EOFError, OSError):
        return len(load(path)) / RATE


def _channels(container: av.container.InputContainer) -> tuple[Samples, int]:
    to_float = av.AudioResampler(format="fltp")
    parts, length, rate = [], 0.0, RATE
    for frame in container.decode(container.streams.audio[0]):
        rate = frame.sample_rate
        length += frame.samples / rate
        if length > MAX_SECONDS:
            raise TooLong(f"The recording is longer than {MAX_SECONDS} seconds.")
        parts += [each.to_ndarray() for each in to_float.resample(frame)]
    return np.concatenate(parts, axis=1, dtype=np.float32), rate


def _resample(mono: Samples, rate: int) -> Samples:
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(mono[None]), format="fltp", layout="mono")
    frame.sample_rate = rate
    resampler = av.AudioResampler(format="fltp", layout="mono", rate=RATE)
    parts = [each.to_ndarray()[0] for each in [*resampler.resample(frame), *resampler.resample(None)]]
    return np.concatenate([np.zeros(0), *parts], dtype=np.float32)


def _share_clipped(mono: Samples) -> float:
    level = np.abs(mono)
    # A float file may go far past 1 with no harm done; a codec rings a little past it.
    ceiling = 0.97 * level.max() if level.max() > 2 else 0.97
    return float(np.mean(level >= ceiling))
