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
            - {pkg: github.com/apache/beam, desc: only the pipeline knows Beam}
        transforms:
          files: ["**/transforms/**", "!$test"]
          deny:
            - {pkg: github.com/recordmill/recordmill/pipeline, desc: it is a higher layer}
        shards:
          files: ["**/shards/**", "!$test"]
          deny:
            - {pkg: github.com/recordmill/recordmill/pipeline, desc: it is a higher layer}
            - {pkg: github.com/recordmill/recordmill/transforms, desc: it is a higher layer}
        sources:
          files: ["**/sources/**", "!$test"]
          deny:
            - {pkg: github.com/recordmill/recordmill/pipeline, desc: it is a higher layer}
            - {pkg: github.com/recordmill/recordmill/transforms, desc: it is a higher layer}
            - {pkg: github.com/recordmill/recordmill/shards, desc: it is a higher layer}
        serializer:
          files: ["**/serializer/**", "!$test"]
          deny:
            - {pkg: github.com/recordmill/recordmill/pipeline, desc: it is a higher layer}
            - {pkg: github.com/recordmill/recordmill/transforms, desc: it is a higher layer}
            - {pkg: github.com/recordmill/recordmill/shards, desc: it is a higher layer}
            - {pkg: github.com/recordmill/recordmill/internal/sources, desc: it is a higher layer}
        specs:
          # These two of internal/ take a spec, so they stand beside specs.
          files: ["**/specs/**", "**/internal/{tfds,conversion}/**", "!$test"]
          deny:
            - {pkg: github.com/recordmill/recordmill/pipeline, desc: it is a higher layer}
            - {pkg: github.com/recordmill/recordmill/transforms, desc: it is a higher layer}
            - {pkg: github.com/recordmill/recordmill/shards, desc: it is a higher layer}
            - {pkg: github.com/recordmill/recordmill/internal/sources, desc: it is a higher layer}
            - {pkg: github.com/recordmill/recordmill/serializer, desc: it is a higher layer}
        jsontensor:
          files: ["**/jsontensor/**", "!$test"]
          deny:
            - {pkg: github.com/recordmill/recordmill/pipeline, desc: it is a higher layer}
            - {pkg: github.com/recordmill/recordmill/transforms, desc: it is a higher layer}
            - {pkg: github.com/recordmill/recordmill/shards, desc: it is a higher layer}
            - {pkg: github.com/recordmill/recordmill/internal/sources, desc: it is a higher layer}
            - {pkg: github.com/recordmill/recordmill/serializer, desc: it is a higher layer}
            - {pkg: github.com/recordmill/recordmill/specs, desc: it is a higher layer}
        tfexample:
          files: ["**/tfexample/**", "!$test"]
          deny:
            - {pkg: github.com/recordmill/recordmill/pipeline, desc: it is a higher layer}
            - {pkg: github.com/recordmill/recordmill/transforms, desc: it is a higher layer}
            - {pkg: github.com/recordmill/recordmill/shards, desc: it is a higher layer}
            - {pkg: github.com/recordmill/recordmill/internal/sources, desc: it is a higher layer}
            - {pkg: github.com/recordmill/recordmill/serializer, desc: it is a higher layer}
            - {pkg: github.com/recordmill/recordmill/specs, desc: it is a higher layer}
            - {pkg: github.com/recordmill/recordmill/jsontensor, desc: it is a higher layer}
        tfrecord:
          files: ["**/tfrecord/**", "!$test"]
          deny:
            - {pkg: github.com/recordmill/recordmill/pipeline, desc: it is a higher layer}
            - {pkg: github.com/recordmill/recordmill/transforms, desc: it is a higher layer}
            - {pkg: github.com/recordmill/recordmill/shards, desc: it is a higher layer}
            - {pkg: github.com/recordmill/recordmill/internal/sources, desc: it is a higher layer}
            - {pkg: github.com/recordmill/recordmill/serializer, desc: it is a higher layer}
            - {pkg: github.com/recordmill/recordmill/specs, desc: it is a higher layer}
            - {pkg: github.com/recordmill/recordmill/jsontensor, desc: it is a higher layer}
            - {pkg: github.com/recordmill/recordmill/tfexample, desc: it is a higher layer}
        internal:
          files: ["${base-path}/internal/**", "!**/internal/{tfds,conversion,sources}/**", "!$test"]
          deny:
            - {pkg: github.com/recordmill/recordmill/pipeline, desc: it is a higher layer}
            - {pkg: github.com/recordmill/recordmill/transforms, desc: it is a higher layer}
            - {pkg: github.com/recordmill/recordmill/shards, desc: it is a higher layer}
            - {pkg: github.com/recordmill/recordmill/internal/sources, desc: it is a higher layer}
            - {pkg: github.com/recordmill/recordmill/serializer, desc: it is a higher layer}
            - {pkg: github.com/recordmill/recordmill/specs, desc: it is a higher layer}
            - {pkg: github.com/recordmill/recordmill/jsontensor, desc: it is a higher layer}
            - {pkg: github.com/recordmill/recordmill/tfexample, desc: it is a higher layer}
            - {pkg: github.com/recordmill/recordmill/tfrecord, desc: it is a higher layer}

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
