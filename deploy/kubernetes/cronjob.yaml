# Syncs a dataset with its input every hour, and compacts it every week. See deploy/README.md.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: recordmill
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: recordmill-events
spec:
  schedule: "17 * * * *"
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 1800
  jobTemplate:
    spec:
      # Enough retries to outlast a dead pod's lease. The next pod resumes its work.
      backoffLimit: 6
      # A run that hangs would keep all later ones from starting. The next resumes its work.
      activeDeadlineSeconds: 21600
      podFailurePolicy:
        rules:
          # A wrong call or spec stays wrong.
          - action: FailJob
            onExitCodes: {containerName: recordmill, operator: In, values: [2]}
      template:
        spec:
          restartPolicy: Never
          serviceAccountName: recordmill
          securityContext:
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: recordmill
              image: registry.example.com/recordmill:latest
              args:
                - build
                - --spec=gs://my-bucket/specs/events.yaml
                - --output=gs://my-bucket/datasets/events/1.0.0
                - --sync
                - --max_bad_records=0.1%
                - --json
              resources:
                requests: {cpu: "2", memory: 1Gi}
                limits: {cpu: "2", memory: 1Gi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: tmp, mountPath: /tmp}
          volumes:
            - name: tmp
              emptyDir: {}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: recordmill-events-compact
spec:
  schedule: "47 3 * * 0"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 2
      activeDeadlineSeconds: 21600
      template:
        spec:
          restartPolicy: Never
          serviceAccountName: recordmill
          securityContext:
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: recordmill
              image: registry.example.com/recordmill:latest
              args:
                - compact
                - gs://my-bucket/datasets/events/1.0.0
                - --wait=1h
                - --json
              resources:
                requests: {cpu: "2", memory: 1Gi}
                limits: {cpu: "2", memory: 1Gi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
