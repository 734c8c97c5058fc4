# Flink, Beam's job server and a pool of Go workers on one host. See deploy/README.md.
# No service asks for a password, so no port is published.
name: recordmill-flink

x-flink: &flink
  image: flink:1.20-java17
  environment:
    FLINK_PROPERTIES: |
      jobmanager.rpc.address: jobmanager
      taskmanager.numberOfTaskSlots: 2
      taskmanager.memory.process.size: 3g
      taskmanager.memory.task.off-heap.size: 512m

# The launcher and the workers must see the same files under the same paths, as the same user.
x-data: &data
  user: ${DATA_OWNER:-1000:1000}
  volumes:
    - ${DATA:?set DATA to the absolute path of the folder with the spec and its input}:/data

services:
  jobmanager:
    <<: *flink
    command: [jobmanager]

  taskmanager:
    <<: *flink
    command: [taskmanager]
    depends_on: [jobmanager]
    volumes:
      - artifacts:/artifacts:ro

  jobserver:
    image: apache/beam_flink1.20_job_server:2.77.0
    command: [--flink-master=jobmanager:8081, --job-host=jobserver, --job-port=8099, --artifacts-dir=/artifacts]
    depends_on: [jobmanager]
    volumes:
      - artifacts:/artifacts

  # A worker and its task manager reach each other as localhost.
  workers:
    <<: *data
    image: apache/beam_go_sdk:2.77.0
    command: [--worker_pool]
    network_mode: service:taskmanager

  recordmill:
    <<: *data
    profiles: [launcher]
    platform: linux/amd64
    build:
      context: ../..
      dockerfile: deploy/Dockerfile
      target: recordmill
    depends_on: [jobserver, workers]
    entrypoint:
      - /recordmill
      - --runner=flink
      - --endpoint=jobserver:8099
      - --environment_type=EXTERNAL
      - --environment_config=localhost:50000
      - --parallelism=2

volumes:
  # The job server stages the worker binary here, and the task manager hands it to the workers.
  artifacts:
