"""The other ways to do the job, each as the script that a careful user would write.

Usage: peers.py NAME ARGUMENT... Each imports only what it uses, since start-up is part of its time.
"""

import pickle
import sys
from pathlib import Path
from typing import Any


def _frame(path: str, is_tuned: bool = True) -> Any:
    import pandas as pd

    if not is_tuned:
        return pd.read_csv(path) if path.endswith(".csv") else pd.read_parquet(path)
    if path.endswith(".csv"):
        names = pd.read_csv(path, nrows=0).columns
        return pd.read_csv(path, engine="pyarrow", dtype={n: "category" for n in names if n[0] != "n"})
    import pyarrow.parquet as pq

    names = pq.ParquetDataset(path).schema.names
    return pd.read_parquet(path, read_dictionary=[name for name in names if name[0] != "n"])


def _fit(codes: Any, frame: Any, labels: Any) -> tuple[Any, Any]:
    from sklearn.naive_bayes import CategoricalNB, GaussianNB

    return CategoricalNB().fit(codes, labels), GaussianNB().fit(frame.filter(regex="^n").to_numpy(), labels)


def usual(path: str, model: str) -> None:
    from sklearn.preprocessing import OrdinalEncoder

    frame, encoder = _frame(path, is_tuned=False), OrdinalEncoder()
    fitted = _fit(encoder.fit_transform(frame.filter(regex="^c")), frame, frame["label"])
    Path(model).write_bytes(pickle.dumps((encoder, fitted)))


def fit_frame(frame: Any) -> tuple[Any, ...]:
    import numpy as np

    columns = {name: frame[name].astype("category").cat for name in frame if name[0] != "n"}
    labels = columns.pop("label")
    fitted = _fit(np.array([column.codes for column in columns.values()]).T, frame, labels.codes.to_numpy())
    return {name: column.categories for name, column in columns.items()}, labels.categories, *fitted


def probabilities_of(model: tuple[Any, ...], frame: Any) -> Any:
    import numpy as np
    import pandas as pd
    from scipy.special import softmax

    values, _, categorical, gaussian = model
    codes = np.array([pd.Categorical(frame[name], known).codes for name, known in values.items()]).T
    scores = categorical.predict_joint_log_proba(codes) - categorical.class_log_prior_
    return softmax(scores + gaussian.predict_joint_log_proba(frame.filter(regex="^n").to_numpy()), axis=1)


def tuned(path: str, model: str) -> None:
    Path(model).write_bytes(pickle.dumps(fit_frame(_frame(path))))


def tuned_score(path: str, model: str, output: str) -> None:
    import pandas as pd

    fitted, frame = pickle.loads(Path(model).read_bytes()), _frame(path)
    probabilities, classes = probabilities_of(fitted, frame), fitted[1]
    added = pd.DataFrame(probabilities, columns=[f"p_{label}" for label in classes])
    added.insert(0, "prediction", pd.Categorical.from_codes(probabilities.argmax(axis=1), classes))
    scored = pd.concat([frame, added], axis=1).assign(model_version=1)
    scored.to_csv(output, index=False) if output.endswith(".csv") else scored.to_parquet(output)


def text(path: str, model: str) -> None:
    import pandas as pd
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.pipeline import make_pipeline

    frame = pd.read_parquet(path)
    fitted = make_pipeline(CountVectorizer(), MultinomialNB()).fit(frame["text"], frame["label"])
    Path(model).write_bytes(pickle.dumps(fitted))


def duckdb_counts(path: str) -> None:
    """Counts and moments only: no model, histogram, hash or store."""
    import duckdb

    names = duckdb.sql(f"FROM '{path}' LIMIT 0").columns
    categories = [name for name in names if name[0] == "c"]
    moments = ", ".join(f"avg({name}), var_pop({name})" for name in names if name[0] == "n")
    sets = ", ".join(f"({name}, label)" for name in categories)
    duckdb.sql("SET enable_progress_bar = false")
    duckdb.sql(
        f"SELECT {', '.join(categories)}, label, count(*) FROM '{path}' GROUP BY GROUPING SETS ({sets})"
    ).fetchall()
    duckdb.sql(f"SELECT label, {moments} FROM '{path}' GROUP BY label").fetchall()


def intervals(path: str) -> None:
    import pyarrow.parquet as pq
    from scipy.stats import beta

    counts = pq.read_table(path, columns=["successes", "trials"])
    successes, trials = counts["successes"].to_numpy(), counts["trials"].to_numpy()
    for tail in (0.025, 0.975):
        beta.ppf(tail, successes + 1, trials - successes + 1)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
