"""Generated music whose tempo, key and instrument are known."""

import numpy as np
import soundfile

INSTRUMENTS = {"flute": [1, 0.1], "reed": [1, 0, 0.6, 0, 0.4, 0, 0.3, 0, 0.2, 0, 0.2]}  # each harmonic's amplitude
_MELODY = [0, 4, 7, 0, 12, 7, 4, 0]  # semitones over the tonic: a major chord


def tune(tempo=120, key=0, instrument="flute", seconds=5, rate=22_050):
    """Return a note on each beat. `key` counts semitones from C."""
    beats = np.arange(round(seconds * rate)) / rate * tempo / 60
    notes = 60 + key + np.take(_MELODY, beats.astype(int), mode="wrap")
    age = beats % 1 * 60 / tempo
    phases = (2 * np.pi * 440 * 2 ** ((notes - 69) / 12) * age).astype(np.float32)
    tone = sum(size * np.sin(number * phases) for number, size in enumerate(INSTRUMENTS[instrument], 1))
    envelope = np.minimum(age / 0.005, 1) * np.exp(-6 * age) * np.minimum((1 - beats % 1) * 20, 1)
    hiss = np.random.default_rng(0).normal(0, 0.001, len(beats))
    return 0.25 * tone * envelope + hiss


def write(path, samples, rate=22_050, subtype=None, **tags):
    """Write a file in the format that its name says, and return its path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    channels = 1 if samples.ndim == 1 else samples.shape[1]
    with soundfile.SoundFile(path, "w", rate, channels, subtype) as file:
        for name, value in tags.items():
            setattr(file, name, value)
        file.write(samples)
    return path
