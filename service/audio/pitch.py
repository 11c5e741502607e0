"""Pitch: which notes sound, how clearly, and how high."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from models.core.data import Floats
from service.audio.spectrum import RATE, TINY, decibels, peak_offset, power_spectra

_FRAME = 4096  # 186 ms, which tells low notes apart
_BIN_HZ = RATE / _FRAME
_BINS = slice(round(50 / _BIN_HZ), round(4200 / _BIN_HZ))  # about a piano's range, without its lowest octave
_BACKGROUND_BINS = 31
_TONAL_DB = 15  # a peak of noise seldom stands this far over the bins around it
_CHROMA_WEIGHT = 8  # another key then outweighs the other measures together


class _Partials(NamedTuple):
    """The peaks of every frame's spectrum."""

    notes: Floats  # in semitones, with middle C at 60
    weights: Floats  # each one's share of their amplitudes
    prominences: Floats  # over the bins around, in decibels


def pitch(samples: Floats) -> Floats:
    """Return the chroma from C to B, then how far the partials stand out, their mean height and their range."""
    partials = _partials(samples)
    notes, weights, prominences = partials
    clarity = 2 * np.log2(1 + weights @ prominences)
    octaves = notes / 12
    height = weights @ octaves
    deviation = np.sqrt(weights @ (octaves - height) ** 2)
    return np.array([*(_CHROMA_WEIGHT * _chroma(partials)), clarity, height, 2 * deviation])


def _chroma(partials: _Partials) -> Floats:
    """Return each pitch class's share of the power, less an even share. Noise has no key, so its chroma is near 0."""
    pitch_classes = np.rint(partials.notes).astype(int) % 12
    power = np.bincount(pitch_classes, partials.weights**2, 12)  # by amplitude, overtones would blur the key
    shares = power / (power.sum() + TINY)
    tonal_share = partials.weights @ (partials.prominences > _TONAL_DB)
    return tonal_share * (shares - 1 / 12)


def _partials(samples: Floats) -> _Partials:
    power = power_spectra(samples, _FRAME, _FRAME // 2)[:, _BINS]
    levels = decibels(power)
    below, inner, above = levels[:, :-2], levels[:, 1:-1], levels[:, 2:]
    is_peak = (inner > below) & (inner >= above)

    bins = np.nonzero(is_peak)[1] + _BINS.start + 1
    offsets = peak_offset(below[is_peak], inner[is_peak], above[is_peak])
    notes = 69 + 12 * np.log2((bins + offsets) * _BIN_HZ / 440)

    amplitudes = np.sqrt(power[:, 1:-1][is_peak])
    background = uniform_filter1d(inner, _BACKGROUND_BINS, axis=1)
    prominences = np.maximum(inner[is_peak] - background[is_peak], 0)
    return _Partials(notes, amplitudes / (amplitudes.sum() + TINY), prominences)
