"""Timbre: the shape of the spectrum, how widely it varies, and how fast it changes."""

from itertools import pairwise

import numpy as np
from scipy import fft

from models.core.data import Floats
from service.audio.spectrum import FREQUENCIES, MEL_BANDS, RATE, Spectrogram, doublings

MFCCS = 12
_DOUBLING_DB = 6  # of the amplitude
_ROLL_OFF_SHARE = 0.85
_OCTAVE_EDGES = np.searchsorted(FREQUENCIES, [0, 400, 800, 1600, 3200, 6400, RATE / 2])
_FLOOR = 1e-10  # the share of its frame's power that an empty bin counts as


def timbre(spectrogram: Spectrogram) -> Floats:
    """Return each measure's mean over the audible frames, then its deviation, then its change from frame to frame."""
    measures = _frame_measures(spectrogram)
    changes = np.abs(np.diff(measures, axis=0, prepend=measures[:1]))
    return np.concatenate([measures.mean(axis=0), doublings(measures.std(axis=0)), doublings(changes.mean(axis=0))])


def _frame_measures(spectrogram: Spectrogram) -> Floats:
    """Return a row of measures for every other audible frame. Neighbouring frames overlap too much to differ."""
    frames = np.flatnonzero(spectrogram.audible)[::2]
    power = _shares(spectrogram.power[frames]) + _FLOOR
    amplitudes = _shares(np.sqrt(power))
    loudness_bels = spectrogram.loudness[frames] / 10
    mfccs = _mfccs(spectrogram.mel[frames])
    shape = [_centroid(amplitudes), _roll_off(amplitudes), _flatness(power), *_contrasts(power)]
    return np.column_stack([loudness_bels, mfccs, *shape])


def _shares(spectra: Floats) -> Floats:
    return spectra / (spectra.sum(axis=1, keepdims=True) + _FLOOR)


def _mfccs(mel: Floats) -> Floats:
    """Return the mel cepstrum without its first coefficient, which is the loudness, in doublings of amplitude."""
    cepstrum = fft.dct(mel, norm="ortho")[:, 1 : 1 + MFCCS]
    lifter = np.sqrt(np.arange(1, 1 + MFCCS))  # later coefficients are smaller, and would otherwise hardly count
    return cepstrum * lifter / np.sqrt(MEL_BANDS) / _DOUBLING_DB


def _centroid(amplitudes: Floats) -> Floats:
    """Return the mean frequency, in octaves."""
    return _octaves(amplitudes @ FREQUENCIES)


def _roll_off(amplitudes: Floats) -> Floats:
    """Return the frequency under which most of the spectrum lies, in octaves."""
    bins = np.argmax(amplitudes.cumsum(axis=1) >= _ROLL_OFF_SHARE, axis=1)
    return _octaves(FREQUENCIES[bins])


def _flatness(power: Floats) -> Floats:
    """Return the geometric mean of the power over its arithmetic mean, in bels. Noise is flat, and a tone is not."""
    return np.log10(power).mean(axis=1) - np.log10(power.mean(axis=1))


def _contrasts(power: Floats) -> list[Floats]:
    """Return, for each octave, how far the strongest fifth of its bins stands over the weakest fifth, in bels."""
    contrasts = []
    for low, high in pairwise(_OCTAVE_EDGES):
        ordered = np.sort(power[:, low:high], axis=1)
        fifth = (high - low) // 5
        peaks = ordered[:, -fifth:].mean(axis=1)
        valleys = ordered[:, :fifth].mean(axis=1)
        contrasts.append(np.log10(peaks / valleys))
    return contrasts


def _octaves(frequencies: Floats) -> Floats:
    return np.log2(1 + frequencies / 100)
