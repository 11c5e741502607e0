"""The least that could be called a recommendation service: Flask, one table, and implicit's ALS with fold-in.

It has no keys, validation or predicted ratings. `benchmarks.throughput` runs it in an environment of its own.
"""

import argparse
import os
import sys
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as implicit advises

import flask
import numpy as np
import pandas as pd
import sqlalchemy as sa
from implicit.cpu.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix

home = Path(os.environ["CASCADE_HOME"])
url = sa.make_url(os.environ["CASCADE_DATABASE_URL"] or f"sqlite:///{home}/bare.db")
if url.host is not None:
    url = url.set(drivername="postgresql+psycopg2")
engine = sa.create_engine(url)
table = sa.table("bare_ratings", sa.column("user_id"), sa.column("item_id"), sa.column("rating"))


def load_file(file: str) -> None:
    """Replace the table with the ratings of a CSV file."""
    with engine.connect() as connection:
        if engine.name == "sqlite":
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        pd.read_csv(file).to_sql(table.name, connection, if_exists="replace", index=False, chunksize=20_000)
        connection.exec_driver_sql("CREATE INDEX bare_pairs ON bare_ratings (user_id, item_id)")
        connection.exec_driver_sql("ANALYZE bare_ratings")
        connection.commit()


def train() -> None:
    """Fit ALS to the table, and save it with the items' ids."""
    pairs = pd.read_sql(sa.select(table.c.user_id, table.c.item_id), engine).astype("category")
    cells = (pairs.user_id.cat.codes, pairs.item_id.cat.codes)
    matrix = csr_matrix((np.ones(len(pairs), np.float32), cells))
    model = AlternatingLeastSquares(factors=64, regularization=50, random_state=0)
    model.fit(matrix, show_progress=False)
    model.save(home / "als.npz")
    np.save(home / "items.npy", np.array(pairs.item_id.cat.categories, str))


def application() -> flask.Flask:
    """Return the Flask application, with the three calls that the benchmark makes."""
    app = flask.Flask(__name__)
    model = AlternatingLeastSquares.load(home / "als.npz")
    ids = np.load(home / "items.npy")
    indexes = {item_id: index for index, item_id in enumerate(ids.tolist())}
    history = sa.select(table.c.item_id).where(table.c.user_id == sa.bindparam("user_id"))

    @app.get("/users/<user_id>/recommendations")
    def recommendations(user_id: str) -> dict[str, object]:
        with engine.connect() as connection:
            rated = [indexes[item] for item in connection.scalars(history, {"user_id": user_id}) if item in indexes]
        row = csr_matrix((np.ones(len(rated), np.float32), rated, [0, len(rated)]), (1, len(ids)))
        best, scores = model.recommend(0, row, recalculate_user=True)
        return {"items": list(zip(ids[best].tolist(), scores.tolist(), strict=True))}

    @app.post("/ratings")
    def ratings() -> str:
        with engine.begin() as connection:
            connection.execute(table.insert(), flask.request.get_json(force=True))
        return ""

    @app.get("/health/ready")
    def ready() -> str:
        return ""

    return app


def serve(port: str, workers: str) -> None:
    """Replace this process with gunicorn."""
    gunicorn = str(Path(sys.executable).with_name("gunicorn"))
    options = [
        f"--bind=127.0.0.1:{port}",
        f"--workers={workers}",
        f"--chdir={Path(__file__).parent}",
        "--log-level=error",
    ]
    os.execve(gunicorn, [gunicorn, *options, "bare_service:application()"], os.environ | {"OMP_NUM_THREADS": "1"})


def main() -> None:
    """Take the same words as `cascade`: `import ratings FILE`, `train` and `serve`. Other options are ignored."""
    parser = argparse.ArgumentParser()
    parser.add_argument("words", nargs="+")
    parser.add_argument("--port")
    parser.add_argument("--workers")
    options, _ = parser.parse_known_args()
    match options.words:
        case ["import", "ratings", file]:
            load_file(file)
        case ["train"]:
            train()
        case ["serve"]:
            serve(options.port, options.workers)
        case _:
            parser.error(f"unknown command: {' '.join(options.words)}")


if __name__ == "__main__":
    main()
