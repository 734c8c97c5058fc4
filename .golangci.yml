version: "2"

linters:
  enable: [depguard, errorlint, misspell, unconvert]
  settings:
    errorlint:
      # io.EOF is compared with == by convention.
      comparison: false
    misspell:
      ignore-rules: [unlabelled]
    # Imports point down the table in docs/design.md.
    depguard:
      rules:
        beam:
          files: ["!**/pipeline/**", "!**/transforms/*.go", "!**/examples/**", "!**/integration/**"]
          deny:
            - {pkg: github.com/apache/beam, desc: only transforms and the command know Beam}
        transforms:
          files: ["${base-path}/transforms/**", "!$test"]
          deny:
            - &pipeline {pkg: github.com/recordmill/recordmill/pipeline, desc: it is a higher layer}
        build:
          files: ["${base-path}/internal/engine/**", "!$test"]
          deny:
            - *pipeline
            - &transforms {pkg: github.com/recordmill/recordmill/transforms, desc: it is a higher layer}
        shards:
          files: ["${base-path}/shards/**", "!$test"]
          deny:
            - *pipeline
            - *transforms
            - &build {pkg: github.com/recordmill/recordmill/internal/engine, desc: it is a higher layer}
        serializer:
          files: ["${base-path}/serializer/**", "!$test"]
          deny:
            - *pipeline
            - *transforms
            - *build
            - &shards {pkg: github.com/recordmill/recordmill/shards, desc: it is a higher layer}
        steps:
          files: ["${base-path}/internal/{steps,sources}/**", "!$test"]
          deny:
            - *pipeline
            - *transforms
            - *build
            - *shards
            - &serializer {pkg: github.com/recordmill/recordmill/serializer, desc: it is a higher layer}
        record:
          files: ["${base-path}/internal/{record,tfds,batch,encode,stats}/**", "!$test"]
          deny:
            - *pipeline
            - *transforms
            - *build
            - *shards
            - &sources {pkg: github.com/recordmill/recordmill/internal/sources, desc: it is a higher layer}
            - {pkg: github.com/recordmill/recordmill/internal/operators/steps, desc: it is a higher layer}
            - *serializer
        specs:
          files: ["${base-path}/specs/**", "!$test"]
          deny:
            - *pipeline
            - *transforms
            - *build
            - *shards
            - *sources
            - *serializer
            - &record {pkg: github.com/recordmill/recordmill/internal/rules/record, desc: it is a higher layer}
            - &tfds {pkg: github.com/recordmill/recordmill/internal/sinks/tfds, desc: it is a higher layer}
        jsontensor:
          files: ["${base-path}/jsontensor/**", "!$test"]
          deny:
            - *pipeline
            - *transforms
            - *build
            - *shards
            - *sources
            - *serializer
            - *record
            - *tfds
            - &specs {pkg: github.com/recordmill/recordmill/specs, desc: it is a higher layer}
        tfexample:
          files: ["${base-path}/tfexample/**", "!$test"]
          deny:
            - *pipeline
            - *transforms
            - *build
            - *shards
            - *sources
            - *serializer
            - *record
            - *tfds
            - *specs
            - &jsontensor {pkg: github.com/recordmill/recordmill/jsontensor, desc: it is a higher layer}
        tfrecord:
          files: ["${base-path}/{tfrecord,arrayrecord,internal/storage/container}/**", "!$test"]
          deny:
            - *pipeline
            - *transforms
            - *build
            - *shards
            - *sources
            - *serializer
            - *record
            - *tfds
            - *specs
            - *jsontensor
            - &tfexample {pkg: github.com/recordmill/recordmill/tfexample, desc: it is a higher layer}
        internal:
          files: ["${base-path}/internal/**", "!${base-path}/internal/{build,steps,sources,record,tfds,batch,encode,stats,container}/**", "!$test"]
          deny:
            - *pipeline
            - *transforms
            - *build
            - *shards
            - *sources
            - *serializer
            - *record
            - *tfds
            - *specs
            - *jsontensor
            - *tfexample
            - &tfrecord {pkg: github.com/recordmill/recordmill/tfrecord, desc: it is a higher layer}

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
