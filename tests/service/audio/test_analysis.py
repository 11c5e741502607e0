import numpy as np
import pytest

from service.audio.analysis import VECTORS, analyse
from tests.support.music import tune, write

RATE = 22_050


@pytest.fixture
def vectors(tmp_path):
    def of(samples, name="track.wav", **options):
        result = analyse(write(tmp_path / name, samples, **options))
        assert result.problem is None
        return {name: np.array(result.attributes[name]) for name in VECTORS}

    return of


def tempo_of(rhythm):
    """Read the tempo profile as docs/audio.md describes it."""
    return 40 * 2 ** (np.average(np.arange(12), weights=rhythm[:12]) / 4)


def key_of(pitch):
    return np.argmax(pitch[:12])


@pytest.mark.parametrize("tempo", [60, 72, 90, 104, 120, 137, 160])
def test_rhythm_holds_the_tempo(vectors, tempo):
    assert tempo_of(vectors(tune(tempo, seconds=8))["rhythm"]) == pytest.approx(tempo, rel=0.02)


def test_noise_and_a_steady_tone_have_a_weak_beat(vectors):
    noise = np.random.default_rng(0).normal(0, 0.1, 5 * RATE)
    tone = 0.5 * np.sin(np.arange(5 * RATE) / 7)
    beat, *others = [vectors(samples)["rhythm"][12] for samples in (tune(), noise, tone)]
    assert max(others) < beat / 3


@pytest.mark.parametrize("key", range(-24, 24, 5))
def test_pitch_holds_the_chord_of_the_key(vectors, key):
    pitch = vectors(tune(key=key, seconds=4))["pitch"]
    assert key_of(pitch) == key % 12
    assert set(np.argsort(pitch[:12])[-3:]) == {(key + step) % 12 for step in (0, 4, 7)}


def test_noise_has_no_key(vectors):
    noise = np.random.default_rng(0).normal(0, 0.1, RATE)
    assert np.ptp(vectors(noise)["pitch"][:12]) < np.ptp(vectors(tune())["pitch"][:12]) / 100


@pytest.mark.parametrize(("name", "rate"), [("a.flac", 48_000), ("a.ogg", 44_100), ("a.mp3", 44_100)])
def test_format_rate_channels_and_volume_matter_less_than_the_music(vectors, name, rate):
    original = vectors(tune())
    quiet = tune(rate=rate) / 4
    copy = vectors(np.column_stack([quiet, quiet]), name, rate=rate)
    other = vectors(tune(90, 2, "reed"))
    for family in VECTORS:
        assert np.linalg.norm(copy[family] - original[family]) < np.linalg.norm(other[family] - original[family]) / 2


def test_a_long_file_is_judged_by_its_middle_or_else_by_its_start(vectors):
    ends, middle = tune(key=2, seconds=20, rate=8000), tune(key=5, seconds=30, rate=8000)
    assert key_of(vectors(np.concatenate([ends, middle / 20, ends]), rate=8000)["pitch"]) == 5
    assert key_of(vectors(np.concatenate([ends, 0 * middle, ends]), rate=8000)["pitch"]) == 2


@pytest.mark.parametrize("place", [0, RATE // 2, -1])
def test_a_single_click_has_finite_vectors(vectors, place):
    click = np.zeros(RATE)
    click[place] = 0.5
    assert all(np.isfinite(vector).all() for vector in vectors(click).values())


@pytest.mark.parametrize(
    ("samples", "options", "problem"),
    [
        (np.full(RATE, 0.3), {}, "silent"),
        (np.zeros(0), {}, "too short"),
        (np.full(RATE, np.nan), {"subtype": "FLOAT"}, "damaged"),
        (np.zeros(100), {"rate": 10}, "sample rate"),
        (np.zeros((100, 9)), {}, "9 channels"),
    ],
)
def test_an_unusable_file_says_why(tmp_path, samples, options, problem):
    assert problem in analyse(write(tmp_path / "a.wav", samples, **options)).problem


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.ogg", "a.mp3"])
def test_tags_become_attributes(tmp_path, name):
    tags = {"title": "Slow Tide", "artist": "The Examples", "album": "First", "genre": "Jazz"}
    attributes = analyse(write(tmp_path / name, tune(seconds=2), date="1959-08-17", **tags)).attributes
    assert {name: value for name, value in attributes.items() if name not in VECTORS} == tags | {"year": 1959}
