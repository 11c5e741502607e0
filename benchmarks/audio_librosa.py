"""A plain librosa loop over the kinds of feature that `cascade import audio` measures, to time it against.

python benchmarks/audio_librosa.py FOLDER [NUMBER_OF_FILES]

It reads as much of each file as Cascade does. It keeps librosa's default frames, of which there are half as many.
"""

import sys
from pathlib import Path

import librosa
import numpy as np

EXCERPT_SECONDS = 30


def features(path: Path) -> np.ndarray:
    offset = max(librosa.get_duration(path=path) - EXCERPT_SECONDS, 0) / 2
    samples, rate = librosa.load(path, offset=offset, duration=EXCERPT_SECONDS)
    frames = np.vstack(
        [
            librosa.feature.mfcc(y=samples, sr=rate, n_mfcc=13),
            librosa.feature.spectral_centroid(y=samples, sr=rate),
            librosa.feature.spectral_rolloff(y=samples, sr=rate),
            librosa.feature.spectral_flatness(y=samples),
            librosa.feature.spectral_contrast(y=samples, sr=rate),
        ]
    )
    timbre = [*frames.mean(axis=1), *frames.std(axis=1), *np.abs(np.diff(frames)).mean(axis=1)]
    onsets = librosa.onset.onset_strength(y=samples, sr=rate)
    rhythm = [*librosa.feature.tempo(onset_envelope=onsets, sr=rate), onsets.mean(), onsets.std()]
    pitch = librosa.feature.chroma_stft(y=samples, sr=rate, tuning=0).mean(axis=1)
    return np.concatenate([timbre, rhythm, pitch])


if __name__ == "__main__":
    paths = sorted(path for path in Path(sys.argv[1]).rglob("*") if path.is_file())
    count = int(sys.argv[2]) if len(sys.argv) > 2 else len(paths)
    for path in paths[:count]:
        features(path)
