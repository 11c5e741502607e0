"""Decode a bounded excerpt of an audio file."""

import os
from contextlib import suppress
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray
from scipy.signal import resample_poly

from cascade_errors import InvalidError

EXCERPT_SECONDS = 30
MIN_SECONDS = 1
MIN_RATE = 4_000
MAX_RATE = 384_000
MAX_CHANNELS = 8
_SILENCE = 1e-4  # 80 dB under full scale, and just over the dither of a 16-bit file


def read_excerpt(path: Path, rate: int) -> NDArray[np.float32]:
    """Return the middle of a recording in mono at this sample rate, or its start if the middle is silent.

    Raise InvalidError if the file is damaged, silent or too short.
    """
    try:
        with soundfile.SoundFile(os.fsencode(path)) as file:
            _check_limits(file)
            return resample_poly(_read_middle_or_start(file), rate, file.samplerate)
    except soundfile.LibsndfileError:
        raise InvalidError("damaged, or not audio") from None


def _check_limits(file: soundfile.SoundFile) -> None:
    if not MIN_RATE <= file.samplerate <= MAX_RATE:
        raise InvalidError(f"its sample rate of {file.samplerate:,} Hz is not from {MIN_RATE:,} to {MAX_RATE:,}")
    if file.channels > MAX_CHANNELS:
        raise InvalidError(f"it has {file.channels} channels; the limit is {MAX_CHANNELS}")


def _read_middle_or_start(file: soundfile.SoundFile) -> NDArray[np.float32]:
    spare_frames = file.frames - EXCERPT_SECONDS * file.samplerate
    if spare_frames > 0:
        with suppress(InvalidError):
            return _read_from(file, spare_frames // 2)
    return _read_from(file, 0)


def _read_from(file: soundfile.SoundFile, start: int) -> NDArray[np.float32]:
    """Return the excerpt that begins at this frame, centred on zero and with a peak of 1."""
    file.seek(start)
    channels = file.read(EXCERPT_SECONDS * file.samplerate, dtype="float32", always_2d=True)
    if len(channels) < MIN_SECONDS * file.samplerate:
        raise InvalidError(f"too short: under {MIN_SECONDS} second")
    if not np.isfinite(channels).all():
        raise InvalidError("damaged: some samples are not numbers")
    samples = channels @ np.full(file.channels, 1 / file.channels, np.float32)
    samples -= samples.mean(dtype=np.float64)
    peak = np.abs(samples).max()
    if peak < _SILENCE:
        raise InvalidError("silent")
    return samples / peak
