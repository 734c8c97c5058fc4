"""A Kafka topic against a script with confluent-kafka. The broker, from make build/kafka/.done, shares the cores."""

import argparse
import contextlib
import socket
import string
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from confluent_kafka import Producer
from harness import BENCH, BUILD, Failure, Table, add_selection, build, record_count, scratch
from inputs import workload_file, write_spec
from topics_script import PARTITIONS
from workloads import FEATURES

MEGABYTES = 250
# A broker that has just started is at half its speed, until Java has compiled it.
WARMING_RUNS = 10


def define(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--runs", type=int, default=3)
    add_selection(parser, "--workloads", ["text", "embed"])


@contextlib.contextmanager
def running_broker(folder: Path) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
        port, controller = one.getsockname()[1], other.getsockname()[1]
    template = string.Template((BENCH.parent / "integration/kafka/server.properties").read_text())
    settings = folder / "server.properties"
    settings.write_text(template.substitute(port=port, controller=controller, data=folder / "logs"))
    java = ["java", "-Xmx1g", "-cp", str(BUILD.parent / "kafka" / "*")]
    formatting = ["kafka.tools.StorageTool", "format", "--cluster-id=cmVjb3JkbWlsbC10ZXN0cw", f"--config={settings}"]
    subprocess.run(java + formatting, check=True, capture_output=True)
    with subprocess.Popen([*java, "kafka.Kafka", settings], stderr=subprocess.DEVNULL) as broker:
        try:
            yield f"127.0.0.1:{port}"
        finally:
            broker.kill()


def fill(broker: str, topic: str, lines: list[bytes]) -> None:
    producer = Producer({"bootstrap.servers": broker, "queue.buffering.max.messages": 0, "log_level": 0})
    for number, line in enumerate(lines):
        producer.produce(topic, line, partition=number % PARTITIONS)
    if producer.flush(120):
        raise Failure("the broker did not take the messages")


def race(options: argparse.Namespace, folder: Path, broker: str, workload: str) -> dict[str, object]:
    lines = workload_file(options.data, workload, "plain", MEGABYTES).read_bytes().splitlines()
    fill(broker, workload, lines)
    spec, turns = write_spec(folder / "spec.yaml", f"kafka://{broker}/{workload}", FEATURES[workload]), []

    def script(encoding: str) -> float:
        command = [sys.executable, str(BENCH / "topics_script.py"), broker, workload, encoding, str(folder)]
        seconds, count = subprocess.check_output(command, stderr=subprocess.DEVNULL).split()
        if not int(count) == record_count(folder / "out") == len(lines):
            raise Failure("the counts differ")
        return float(seconds)

    for _ in range(WARMING_RUNS):
        build(spec, folder / "out", "--append")
    for _ in range(options.runs):
        own = build(spec, folder / "out", "--append")
        other = script(workload)
        turns.append((own.seconds, own.peak_mib, other, other / own.seconds, script("")))
    names = ["s", "peak MiB", "script's s", "times as fast", "s to only consume"]
    return {"workload": workload, "messages": len(lines)} | dict(
        zip(names, map(median, zip(*turns, strict=True)), strict=True)
    )


def run(options: argparse.Namespace, table: Table) -> None:
    with scratch(options.data) as folder, running_broker(folder) as broker:
        for workload in options.workloads:
            table.add(race(options, folder, broker, workload))
    table.notes.append(f"The median of {options.runs} turns, on {MEGABYTES} MB in {PARTITIONS} partitions.")
