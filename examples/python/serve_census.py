"""Trains a small model on specs/census.yaml, and serves it: serve_census.py FOLDER. POST a raw record as JSON."""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import numpy as np
import recordmill

SPEC = Path(__file__).resolve().parents[2] / "specs/census.yaml"
MOST_CLASSES = 32


def inputs(record: dict[str, Any]) -> np.ndarray:
    one_hot = np.eye(MOST_CLASSES)
    return np.r_[1, record["age"], record["hours"], one_hot[record["workclass"]], one_hot[record["education"]]]


def predict(weights: np.ndarray, x: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-x @ weights))


def train(folder: str) -> np.ndarray:
    records = list(recordmill.read(folder, "train"))
    x, y = np.array([inputs(record) for record in records]), np.array([record["income"] for record in records])
    weights = np.zeros(x.shape[1])
    for _ in range(500):
        weights -= x.T @ (predict(weights, x) - y) / len(y)
    return weights


def serve(weights: np.ndarray, preparer: recordmill.Preparer) -> None:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            answer: dict[str, Any]
            try:
                record = preparer.features(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
                status, answer = 200, {"high_income": predict(weights, inputs(record))}
            except (recordmill.Error, ValueError) as error:
                status, answer = 400, {"error": str(error)}
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()


if __name__ == "__main__":
    folder = recordmill.build(SPEC, output=sys.argv[1])["output"]
    with recordmill.Preparer(SPEC, learned=folder, without="income") as preparer:
        serve(train(folder), preparer)
