"""The tuned script for a topic: confluent-kafka in batches, and then the baseline's encoding, with a process a core.

Without a workload it only takes the messages, which shows what the broker delivers to this client.
"""

import multiprocessing
import sys
import time
from pathlib import Path

from confluent_kafka import Consumer, TopicPartition
from inputs import CORES

PARTITIONS = 4


def consume(broker: str, topic: str, workload: str, out: Path, number: int) -> tuple[float, int]:
    import tensorflow as tf
    from baseline import encode

    began, count = time.perf_counter(), 0
    tuning = {"fetch.queue.backoff.ms": 5, "fetch.wait.max.ms": 10, "enable.auto.commit": False}
    consumer = Consumer({"bootstrap.servers": broker, "group.id": "script", **tuning})
    own = [TopicPartition(topic, partition, 0) for partition in range(number, PARTITIONS, CORES)]
    total = sum(consumer.get_watermark_offsets(partition)[1] for partition in own)
    consumer.assign(own)
    with tf.io.TFRecordWriter(str(out / f"{number}.tfrecord")) as writer:
        while count < total:
            values = [message.value() or b"" for message in consumer.consume(min(2000, total - count), 5)]
            count += len(values)
            for example in encode(workload, b"\n".join(values)) if workload else ():
                writer.write(example)
    return time.perf_counter() - began, count


if __name__ == "__main__":
    broker, topic, workload, out = sys.argv[1:]
    with multiprocessing.Pool(CORES) as pool:
        shares = pool.starmap(consume, [(broker, topic, workload, Path(out), k) for k in range(CORES)], 1)
    print(max(seconds for seconds, _ in shares), sum(count for _, count in shares))
