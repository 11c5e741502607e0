"""Rhythm: the tempo, the strength of the beat, and how the loudness moves."""

from itertools import pairwise

import numpy as np
from scipy import fft
from scipy.ndimage import gaussian_filter1d

from models.core.data import Floats
from service.audio.spectrum import FRAME_RATE, Spectrogram, doublings, peak_offset

# Tempos are in beats a minute.
_SLOWEST = 40
_USUAL = 120
_FASTEST = 240
_PROFILE_STEP = 0.25  # in octaves
_PROFILE_TEMPOS = _SLOWEST * 2 ** (_PROFILE_STEP * np.arange(12))

_BEAT_WEIGHT = 4  # a clear beat at another tempo then outweighs the other measures together
_FAINT_ONSET_DB = 0.05  # a steady tone ripples by less, and that is no beat
_MODULATION_EDGES_HZ = (0.1, 1, 2, 4, 8, 16, 32)


def rhythm(spectrogram: Spectrogram) -> Floats:
    """Return the tempo profile, the beat's strength, the onsets' size and sharpness, the pauses and the modulation."""
    onsets = _onset_strength(spectrogram.mel)
    tempo, strength = _beat(onsets)
    beat = _BEAT_WEIGHT * strength * np.append(_tempo_profile(tempo), 1)
    size = onsets.mean()
    sharpness = onsets.std() / (size + _FAINT_ONSET_DB)
    pauses = 1 - spectrogram.audible.mean()
    modulation = _modulation(spectrogram.loudness)
    return np.concatenate([beat, doublings(np.array([size, sharpness, pauses, *modulation]))])


def _onset_strength(mel: Floats) -> Floats:
    """Return the spectral flux: the mean rise of the bands from each frame to the next, in decibels."""
    rises = np.maximum(np.diff(mel, axis=0), 0)
    return rises.mean(axis=1)


def _beat(onsets: Floats) -> tuple[float, float]:
    """Return the tempo, and from 0 to 1 how well the onsets repeat after one beat."""
    # Without smoothing, a period that falls between two frames would lose to a multiple that falls on one.
    smooth = gaussian_filter1d(onsets - onsets.mean(), 1.5)
    correlation = _autocorrelation(smooth)
    shortest = round(60 * FRAME_RATE / _FASTEST)
    longest = min(round(60 * FRAME_RATE / _SLOWEST), len(correlation) - 2)
    lags = np.arange(shortest, longest + 1)

    # Onsets that repeat after one beat also do after two. Of such tempos, listeners tap the one nearest to the usual.
    octaves = np.log2(60 * FRAME_RATE / lags / _USUAL)
    preference = np.exp(-(octaves**2) / 2)
    lag = lags[np.argmax(correlation[lags] * preference)]
    period = lag + peak_offset(*correlation[lag - 1 : lag + 2])
    return float(60 * FRAME_RATE / period), max(float(correlation[lag]), 0)


def _autocorrelation(onsets: Floats) -> Floats:
    """Return the correlation of centred onsets with themselves at each lag, from 0."""
    products = np.correlate(onsets, onsets, "full")[len(onsets) - 1 :]
    return products / (products[0] + len(onsets) * _FAINT_ONSET_DB**2)


def _tempo_profile(tempo: float) -> Floats:
    """Return a bell around the tempo. Vectors are compared by angle, in which one number says only fast or slow."""
    steps = np.log2(_PROFILE_TEMPOS / tempo) / _PROFILE_STEP
    return np.exp(-(steps**2) / 2)


def _modulation(loudness: Floats) -> list[float]:
    """Return how far the loudness swings in each band of speeds, in decibels."""
    power = np.abs(fft.rfft(loudness - loudness.mean(), norm="forward")) ** 2
    speeds = fft.rfftfreq(len(loudness), 1 / FRAME_RATE)
    edges = np.searchsorted(speeds, _MODULATION_EDGES_HZ)
    return [np.sqrt(power[low:high].sum()) for low, high in pairwise(edges)]
