"""Short-time spectra, on which every feature is measured."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from models.core.data import Floats

RATE = 22_050  # samples a second
FRAME = 1024  # 46 ms
HOP = 256
FRAME_RATE = RATE / HOP
FREQUENCIES = fft.rfftfreq(FRAME, 1 / RATE).astype(np.float32)
MEL_BANDS = 40
TINY = 1e-20  # added to a divisor that may be zero

_RANGE_DB = 80  # anything further under the peak counts as this far under it
_AUDIBLE_DB = 40  # a frame that is further under the loudest one is a pause


@dataclass(frozen=True)
class Spectrogram:
    """A recording in short frames, a row for each. Levels are relative to its peak, so its volume has no effect."""

    power: Floats  # at each of FREQUENCIES
    mel: Floats  # in each mel band, in decibels
    loudness: Floats  # in decibels
    audible: Floats  # whether the frame is no pause

    @classmethod
    def of(cls, samples: Floats) -> "Spectrogram":
        power = power_spectra(samples, FRAME, HOP)
        loudness = decibels(power.sum(axis=1))
        return cls(power, decibels(power @ _MEL_FILTERS), loudness, loudness >= loudness.max() - _AUDIBLE_DB)


def power_spectra(samples: Floats, frame: int, hop: int) -> Floats:
    """Return the power spectrum of each frame, under a Hann window."""
    padded = np.pad(samples, frame // 2, "reflect")
    frames = sliding_window_view(padded, frame)[::hop]
    window = np.hanning(frame).astype(np.float32)
    return np.square(np.abs(fft.rfft(frames * window)))


def decibels(power: Floats) -> Floats:
    """Return each power in decibels from the greatest, which is at 0."""
    relative = power / (power.max() + TINY)
    return 10 * np.log10(np.maximum(relative, 10 ** (-_RANGE_DB / 10)))


def doublings(sizes: Floats) -> Floats:
    """Return sizes on a scale on which twice as much is 1 more. Sizes well under 0.1 are all alike."""
    return np.log2(sizes + 0.1)


def peak_offset(before: Floats, peak: Floats, after: Floats) -> Floats:
    """Return where the parabola through a peak and its neighbours is highest, in steps from the peak."""
    curvature = np.minimum(before - 2 * peak + after, -1e-9)
    return np.clip((before - after) / (2 * curvature), -0.5, 0.5)


def _mel_filters() -> Floats:
    """Return FREQUENCIES × MEL_BANDS triangles, evenly spaced in mel(f) ∝ log(1 + f / 700)."""
    mels = np.log1p(FREQUENCIES / 700)
    centres, step = np.linspace(0, mels[-1], MEL_BANDS + 2, retstep=True)
    distances = np.abs(mels[:, None] - centres[1:-1]) / step
    return np.maximum(1 - distances, 0).astype(np.float32)


_MEL_FILTERS = _mel_filters()
