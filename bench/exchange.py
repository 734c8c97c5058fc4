"""Other inputs and outputs: Parquet against DuckDB, Megatron's files against TFRecord, and the Hub against S3."""

import argparse
import contextlib
import os
import shutil
import socket
import subprocess
import time
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

import duckdb
from everyday import write_inputs
from harness import BENCH, BUILD, Failure, Table, build, scratch
from peers import install
from steps import duplicates, save


def define(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--corpus", type=Path, help="JSONL with a text in each line, in place of made-up words")


def race(case: str, own: Callable[[], float], against: str, other: Callable[[], float], runs: int) -> dict[str, object]:
    seconds, others = map(median, zip(*[(own(), other()) for _ in range(runs)], strict=True))
    return {"case": case, "s": seconds, "against": against, "its s": others, "times its time": seconds / others}


def building(spec: Path, *flags: str) -> Callable[[], float]:
    return lambda: build(spec, spec.parent / "out", *flags).seconds


def with_duckdb(folder: Path) -> float:
    began = time.perf_counter()
    duckdb.sql(f"copy (from read_csv('{folder}/trips.csv')) to '{folder}/duck.parquet'")
    return time.perf_counter() - began


@contextlib.contextmanager
def hub(file: Path) -> Iterator[str]:
    root, commit = file.parent / "hub", "1" * 40
    for name in commit, "refs":
        (root / "bench/trips" / name).mkdir(parents=True)
    (root / "bench/trips/refs/main").write_text(commit)
    shutil.copy(file, root / "bench/trips" / commit)
    install("go", "build", "-o", str(BUILD / "hub"), "../interop/hub")
    with subprocess.Popen([BUILD / "hub", root], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        os.environ.update(HF_ENDPOINT=server.stdout.readline().strip(), HF_HUB_DISABLE_IMPLICIT_TOKEN="1")
        yield f"hf://datasets/bench/trips/{file.name}"


def free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def upload(endpoint: str, file: Path) -> None:
    send = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
    for _ in range(120):
        with contextlib.suppress(OSError):
            send(urllib.request.Request(f"{endpoint}/bench", method="PUT")).close()
        with contextlib.suppress(OSError):
            headers = {"Content-Type": "application/octet-stream"}
            send(
                urllib.request.Request(f"{endpoint}/bench/{file.name}", file.read_bytes(), headers, method="PUT")
            ).close()
            return
        time.sleep(0.5)
    raise Failure("the S3 server did not start")


@contextlib.contextmanager
def s3(file: Path) -> Iterator[str]:
    install("make", "-C", str(BENCH.parent), "build/tools/.done")
    root, ports = file.parent / "s3", free_ports(8)
    root.mkdir()
    (root / "s3.json").write_text('{"identities": [{"name": "anonymous", "actions": ["Admin"]}]}')
    command = [str(BUILD.parent / "tools/bin/weed"), "server", f"-dir={root}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"]
    command += ["-master.telemetry=false", "-master.volumeSizeLimitMB=256", "-volume.max=100", "-volume.minFreeSpace=0"]
    command += ["-s3", "-s3.ip.bind=127.0.0.1", "-s3.port.iceberg=0", f"-s3.config={root}/s3.json"]
    command += [f"-filer.localSocket={root}/filer.sock", f"-s3.localSocket={root}/s3.sock"]
    for i, part in enumerate(["s3", "master", "volume", "filer"]):
        command += [f"-{part}.port={ports[2 * i]}", f"-{part}.port.grpc={ports[2 * i + 1]}"]
    endpoint = f"http://127.0.0.1:{ports[0]}"
    os.environ.update(AWS_ENDPOINT_URL=endpoint, AWS_EC2_METADATA_DISABLED="true", AWS_REGION="us-east-1")
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            upload(endpoint, file)
            yield f"s3://bench/{file.name}"
        finally:
            server.kill()


def run(options: argparse.Namespace, table: Table) -> None:
    install("make", "-C", str(BENCH.parent), "build/models/.done")
    with scratch(options.data) as folder:
        specs, runs = write_inputs(folder, 1_000_000), options.runs
        to_parquet = building(specs[folder / "trips.csv"], "--container=parquet")
        table.add(race("trips.csv to Parquet", to_parquet, "DuckDB", lambda: with_duckdb(folder), runs))

        if not options.corpus:
            duplicates(folder, 1)
        tokens = {"type": "tokens", "from": "text", "tokenizer": str(BUILD.parent / "models/gpt2")}
        corpus = str((options.corpus or folder / "corpus.jsonl").resolve())
        spec = save(folder / "tokens.yaml", {"input": {"paths": corpus}, "features": {"tokens": tokens}})
        table.add(race("text to Megatron", building(spec, "--container=megatron"), "TFRecord", building(spec), runs))

        trips = folder / "trips.parquet"
        with hub(trips) as on_hub, s3(trips) as in_bucket:
            from_hub, from_bucket = (building(specs[trips], f"--input={path}") for path in (on_hub, in_bucket))
            table.add(race("trips.parquet from the Hub's stand-in", from_hub, "SeaweedFS", from_bucket, runs))
    table.notes.append(f"The median of {options.runs} runs. DuckDB's time is without the start of Python.")
