# Keeps a dataset in a bucket up to date with a Kafka topic, behind a gate. See deploy/README.md.
apiVersion: v1
kind: ConfigMap
metadata:
  name: recordmill-ratings
data:
  spec.yaml: |
    name: ratings
    input:
      paths: kafka://kafka-0.kafka:9093,kafka-1.kafka:9093/ratings
    output:
      dir: gs://my-bucket/datasets/ratings/1.0.0
    features:
      user: int64
      movie: int64
      rating: {dtype: float32, optional: true}
      time: {type: timestamp, unit: ms, from: _timestamp}
    keep:
      real_user: user > 0
    expect:
      min_records: 10000
      max_dropped: 5%
      max_missing: {rating: 10%}
      max_drift: {rating: 0.1}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: recordmill-ratings
spec:
  # One build writes to a dataset at a time.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: recordmill-ratings}
  template:
    metadata:
      labels: {app: recordmill-ratings}
    spec:
      serviceAccountName: recordmill
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: recordmill
          image: registry.example.com/recordmill:latest
          # A breach ends the container with exit code 1, so alert on its restarts.
          args: [build, --spec=/etc/recordmill/spec.yaml, --watch=30s, --max_wait=1h, --max_bad_records=0.1%, --json]
          env:
            - {name: KAFKA_TLS, value: "true"}
            - {name: KAFKA_SASL_MECHANISM, value: SCRAM-SHA-512}
          envFrom:
            # It holds KAFKA_USERNAME and KAFKA_PASSWORD.
            - secretRef: {name: kafka-reader}
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: spec, mountPath: /etc/recordmill}
      volumes:
        - name: spec
          configMap: {name: recordmill-ratings}
