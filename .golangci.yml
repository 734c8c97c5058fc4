version: "2"

linters:
  enable: [depguard, errorlint, misspell, unconvert]
  settings:
    errorlint:
      # io.EOF is compared with == by convention.
      comparison: false
    misspell:
      ignore-rules: [unlabelled]
    # Imports point down. Each rule below lists all of this module that a layer may import.
    depguard:
      rules:
        beam:
          files: ["!**/pipeline/**", "!**/transforms/*.go", "!**/examples/**", "!**/integration/**"]
          deny:
            - {pkg: github.com/apache/beam, desc: only transforms and the command know Beam}
        support:
          list-mode: lax
          files: ["${base-path}/internal/support/**", "!$test"]
          deny: &module
            - {pkg: github.com/recordmill/recordmill/, desc: it is not below this layer}
          allow:
            - &support github.com/recordmill/recordmill/internal/support
        values:
          list-mode: lax
          files: ["${base-path}/internal/values/**", "!$test"]
          deny: *module
          allow:
            - *support
            - &values github.com/recordmill/recordmill/internal/values
        formats:
          list-mode: lax
          files: ["${base-path}/{tfrecord,arrayrecord,tfexample,jsontensor}/**", "!$test"]
          deny: *module
          allow:
            - *support
            - *values
            - &tfexample github.com/recordmill/recordmill/tfexample
        storage:
          list-mode: lax
          files: ["${base-path}/internal/storage/**", "${base-path}/buckets/**", "!$test"]
          deny: *module
          allow:
            - *support
            - *values
            - &storage github.com/recordmill/recordmill/internal/storage
            - &tfrecord github.com/recordmill/recordmill/tfrecord
            - &arrayrecord github.com/recordmill/recordmill/arrayrecord
        schema:
          list-mode: lax
          files: ["${base-path}/internal/schema/**", "!$test"]
          deny: *module
          allow:
            - *support
            - *values
            - *storage
        columns:
          list-mode: lax
          files: ["${base-path}/internal/columns/**", "!$test"]
          deny: *module
          allow:
            - *support
            - *values
            - *storage
            - &schema github.com/recordmill/recordmill/internal/schema
            - &columns github.com/recordmill/recordmill/internal/columns
            - *tfexample
            - *tfrecord
        python:
          list-mode: lax
          files: ["${base-path}/internal/python/**", "!$test"]
          deny: *module
          allow:
            - *support
            - *values
            - *storage
            - *schema
            - *columns
            - &python github.com/recordmill/recordmill/internal/python
        rules:
          list-mode: lax
          files: ["${base-path}/internal/rules/**", "!$test"]
          deny: *module
          allow:
            - *support
            - *values
            - *storage
            - *schema
            - *columns
            - &rules github.com/recordmill/recordmill/internal/rules
            - *tfexample
        # TFDS's metadata lies below the sources, which read it too.
        tfds:
          list-mode: lax
          files: ["${base-path}/internal/sinks/tfds/**", "!$test"]
          deny: *module
          allow:
            - *support
            - *values
            - *storage
            - *schema
            - *tfrecord
        sources:
          list-mode: lax
          files: ["${base-path}/internal/sources/**", "!$test"]
          deny: *module
          allow:
            - *support
            - *values
            - *storage
            - *schema
            - *columns
            - *rules
            - *python
            - &sinks-tfds github.com/recordmill/recordmill/internal/sinks/tfds
            - &sinks-shardfile github.com/recordmill/recordmill/internal/sinks/shardfile
            - &sources github.com/recordmill/recordmill/internal/sources
            - *tfexample
            - *tfrecord
            - *arrayrecord
        operators:
          list-mode: lax
          files: ["${base-path}/internal/operators/**", "!$test"]
          deny: *module
          allow:
            - *support
            - *values
            - *storage
            - *schema
            - *columns
            - *rules
            - *sources
            - *python
            - *sinks-shardfile
            - &operators github.com/recordmill/recordmill/internal/operators
            - *tfexample
            - *tfrecord
        specs:
          list-mode: lax
          files: ["${base-path}/specs/**", "!$test"]
          deny: *module
          allow:
            - *schema
            - *operators
        shards:
          list-mode: lax
          files: ["${base-path}/shards/**", "!$test"]
          deny: *module
          allow:
            - *support
            - *values
            - *storage
            - *schema
            - *columns
            - *rules
            - *sinks-tfds
            - *sinks-shardfile
            - &operators-accounts github.com/recordmill/recordmill/internal/operators/accounts
            - &specs github.com/recordmill/recordmill/specs
            - *tfexample
        sinks:
          list-mode: lax
          files: ["${base-path}/internal/sinks/**", "!$test"]
          deny: *module
          allow:
            - *support
            - *values
            - *storage
            - *schema
            - *columns
            - *rules
            - &operators-operator github.com/recordmill/recordmill/internal/operators/operator
            - *operators-accounts
            - &sinks github.com/recordmill/recordmill/internal/sinks
            - &shards github.com/recordmill/recordmill/shards
            - *tfrecord
        # The engine knows steps only as operators, but for the features that it reads.
        engine:
          list-mode: lax
          files: ["${base-path}/internal/engine/**", "!${base-path}/internal/engine/decide/**", "!$test"]
          deny: *module
          allow:
            - *support
            - *values
            - *storage
            - *schema
            - *columns
            - *rules
            - *sources
            - &operators-itself github.com/recordmill/recordmill/internal/operators$
            - *operators-operator
            - *operators-accounts
            - &operators-features github.com/recordmill/recordmill/internal/operators/features
            - *sinks
            - &engine github.com/recordmill/recordmill/internal/engine
            - *shards
            - *tfrecord
        # An append is also judged by what the dataset has learned, looked up and excluded.
        decide:
          list-mode: lax
          files: ["${base-path}/internal/engine/decide/**", "!$test"]
          deny: *module
          allow:
            - *support
            - *values
            - *storage
            - *schema
            - *sources
            - *operators-itself
            - *operators-features
            - *operators-operator
            - *python
            - &operators-exclude github.com/recordmill/recordmill/internal/operators/exclude
            - &operators-learn github.com/recordmill/recordmill/internal/operators/learn
            - &operators-lookup github.com/recordmill/recordmill/internal/operators/lookup
            - &operators-samples github.com/recordmill/recordmill/internal/operators/samples
            - *engine
            - *shards
        serializer:
          list-mode: lax
          files: ["${base-path}/serializer/**", "!$test"]
          deny: *module
          allow:
            - *support
            - *values
            - *storage
            - *schema
            - *columns
            - *rules
            - *operators-features
            - *operators-itself
            - &engine-single github.com/recordmill/recordmill/internal/engine/single
            - *specs
            - *tfexample
        transforms:
          files: ["${base-path}/transforms/**", "!$test"]
          deny:
            - {pkg: github.com/recordmill/recordmill/pipeline, desc: it is not below this layer}

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
