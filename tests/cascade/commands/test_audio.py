import itertools
import json
import os
import subprocess
import sys

import numpy as np
import pytest
from distributed import LocalCluster

from tests.support.clients import path
from tests.support.music import INSTRUMENTS, tune, write

on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


@pytest.fixture
def folder(tmp_path):
    write(tmp_path / "music/Café/no. 1.FLAC", tune(seconds=2), title="Één", date="1999")
    write(tmp_path / "music/two.wav", tune(key=2, seconds=2))
    return tmp_path / "music"


def imported(cascade, folder):
    return json.loads(cascade("import", "audio", folder, "--json").stdout)


def attributes(api, item_id):
    return api.ok("GET", path("items", item_id))["attributes"]


def test_files_become_items_and_other_attributes_stay(cascade, api, folder):
    api.ok("POST", "/items", [{"item_id": "two", "attributes": {"title": "Mine", "price": 3}, "hidden": True}])
    assert "Imported 2 audio files" in cascade("import", "audio", folder).stdout
    first = attributes(api, "Café/no. 1")
    assert set(first) == {"timbre", "rhythm", "pitch", "title", "year"}
    assert (first["title"], first["year"]) == ("Één", 1999)
    second = api.ok("GET", "/items/two")
    assert second["hidden"]
    assert second["attributes"].items() >= {"title": "Mine", "price": 3}.items()


def test_only_a_changed_file_or_an_item_without_vectors_is_analysed_again(cascade, api, folder):
    imported(cascade, folder)
    before = attributes(api, "two")
    moved = folder.rename(folder.with_name("moved"))
    assert imported(cascade, moved).items() >= {"imported": 0, "unchanged_files": 2}.items()

    api.ok("PUT", "/items/two", {"attributes": {}})
    assert imported(cascade, moved)["imported"] == 1
    assert attributes(api, "two") == before

    os.utime(write(moved / "two.wav", tune(key=7, seconds=2)), (1, 1))
    assert imported(cascade, moved).items() >= {"imported": 1, "changed": 1, "unchanged_files": 1}.items()
    assert attributes(api, "two")["pitch"] != before["pitch"]


@on_sqlite
def test_unusable_files_are_named_and_the_rest_are_stored(cascade, api, folder):
    write(folder / "silent.ogg", np.zeros(44_100))
    write(folder / "short.wav", tune(seconds=0.2))
    write(folder / "two.mp3", tune(seconds=2))
    for name in ("damaged.flac", os.fsdecode(b"caf\xe9.wav"), "cover.jpg", "._two.wav"):
        (folder / name).write_bytes(b"not sound")
    (folder / "gone.wav").symlink_to("nowhere")
    os.mkfifo(folder / "pipe.wav")

    finished = cascade("import", "audio", folder, "--json")
    summary = json.loads(finished.stdout)
    assert summary["problems"] == {
        "caf\\xe9.wav": "its name is not UTF-8",
        "damaged.flac": "damaged, or not audio",
        "gone.wav": "cannot be read: No such file or directory",
        "pipe.wav": "not a regular file",
        "short.wav": "too short: under 1 second",
        "silent.ogg": "silent",
        "two.mp3": "two.wav has the same id",
    }
    assert "'silent.ogg': silent" in finished.stderr
    assert summary["other_files"] == 2
    assert [item["item_id"] for item in api.ok("GET", "/items")["items"]] == ["Café/no. 1", "two"]


@on_sqlite
def test_a_wrong_call_says_what_is_wrong(cascade, folder, tmp_path):
    assert "from a folder" in cascade("import", "audio", folder / "two.wav", code=2).stderr
    assert "--replace is not for audio" in cascade("import", "audio", folder, "--replace", code=2).stderr
    assert "is a folder" in cascade("import", "items", folder, code=2).stderr
    (tmp_path / "empty").mkdir()
    assert "holds no WAV" in cascade("import", "audio", tmp_path / "empty", code=1).stderr
    (tmp_path / "empty/a.wav").touch()
    assert "nothing was stored" in cascade("import", "audio", tmp_path / "empty", code=1).stderr


@on_sqlite
def test_without_the_extra_the_command_says_how_to_install_it(variables, folder):
    program = "import sys; sys.modules['soundfile'] = None; from cascade.main import cli; cli()"
    command = [sys.executable, "-c", program, "import", "audio", folder]
    finished = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    assert finished.returncode == 1
    assert "pip install '.[audio]'" in finished.stderr


@on_sqlite
def test_a_cluster_gives_the_vectors_of_one_machine(cascade, variables, folder):
    imported(cascade, folder)
    os.utime(folder / "two.wav", (1, 1))
    options = {"n_workers": 1, "processes": False, "protocol": "tcp", "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster:
        variables["CASCADE_SCHEDULER"] = cluster.scheduler_address
        assert imported(cascade, folder).items() >= {"imported": 1, "changed": 0}.items()
        assert "analyse" in cluster.scheduler.task_prefixes


@on_sqlite
def test_similar_items_follow_the_sound_and_each_listener_s_family(cascade, api, tmp_path):
    tracks = {f"{i}-{t}-{k}": (i, t, k) for i, t, k in itertools.product(INSTRUMENTS, (80, 110, 150), (0, 2, 5))}
    for name, (instrument, tempo, key) in tracks.items():
        write(tmp_path / f"music/{name}.wav", tune(tempo, key, instrument, seconds=6))
    imported(cascade, tmp_path / "music")
    cascade("train")
    api.sync()

    def similar(name, query):
        return [tracks[item["item_id"]] for item in api.ok("GET", f"/items/{name}/similar?{query}")["items"]]

    for name, track in tracks.items():
        [nearest] = similar(name, "n=1")
        assert len(set(nearest) & set(track)) == 2

    for trait, family in enumerate(["timbre", "rhythm", "pitch"]):
        reports = [
            {"item_id": one, "other_item_id": other, "similarity": float(tracks[one][trait] == tracks[other][trait])}
            for one, other in itertools.combinations(tracks, 2)
        ]
        api.ok("POST", f"/users/{family}-fan/similarities", reports)
        assert api.ok("GET", f"/items/reed-110-2/similar?user_id={family}-fan")["subset"] == [family]
        listed = similar("reed-110-2", f"n=5&user_id={family}-fan")
        assert {track[trait] for track in listed} == {tracks["reed-110-2"][trait]}
