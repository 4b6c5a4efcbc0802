"""Observations, the files that people keep them in, and a pipeline's run without Prefect."""

import csv
import gzip
import io
import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tallyflow.flows.pipelines.job_run import JobRun, RunLog, RunSummary, recorded
from tallyflow.flows.pipelines.project import Project
from tallyflow.flows.pipelines.survey import survey
from tallyflow.flows.pipelines.training_steps import ingest_changes, store_version
from tallyflow.flows.train.fit import fit

FIRST_DAY = np.datetime64("2026-01-01")


def bookings(start, stop, rate=0.3):
    """Row `n` is the same in every call."""
    numbers = np.arange(start, stop)
    draws = np.random.default_rng(1).random((stop, 3))[start:]
    return pa.table(
        {
            "booking_id": 7_000_000 + numbers,
            "day": pa.array(FIRST_DAY + numbers // 20),
            "room": np.array(["single", "double", "suite"])[(draws[:, 0] * 3).astype(int)],
            "price": (50 + 200 * draws[:, 1]).round(2),
            "cancelled": (draws[:, 2] < rate).astype(int),
        }
    )


def save(path, table, delimiter=",", line_end="\n"):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".parquet":
        pq.write_table(table, path)
        return str(path)
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=line_end)
    writer.writerow(table.column_names)
    writer.writerows(row.values() for row in table.to_pylist())
    data = text.getvalue().encode()
    path.write_bytes(gzip.compress(data, mtime=0) if path.suffix == ".gz" else data)
    return str(path)


def run_job(folder=".", **keys):
    """One run of the model `m`, a coin unless the keys say otherwise."""
    keys = {"kind": "coin", "data": "data"} | keys
    lines = [f"{key} = {json.dumps(value)}" for key, value in keys.items() if value is not None]
    path = Path(folder, "pipeline.toml")
    path.write_text("\n".join(['database = "tallyflow.db"', "[models.m]", *lines]))
    project = Project(path)
    run = JobRun(project, "models.m", project.pipeline.models["m"])
    with recorded(run) as logs:
        found = survey(run)
        logs.append(found.log)
        ingested = ingest_changes(run, found)
        logs.append(ingested.log)
        if ingested.draft is not None:
            logs.append(store_version(run, found.edits, ingested.draft, fit(ingested.draft), None))
    return RunSummary.of(run.key, RunLog.sum(logs))
