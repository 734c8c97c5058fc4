# Everything that a target downloads or makes goes under build/ and dist/.
export CGO_ENABLED := 0

PREFIX ?= /usr/local
PYTHON ?= python3
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
# This tag leaves out the parts of gRPC that the GCS client links and Recordmill does not use. With it everywhere, the targets share what they compile.
LEAN := disable_grpc_modules
# go test would vet every dependency anew for a few of the checks that lint makes.
export GOFLAGS := $(shell go env GOFLAGS) -tags=$(LEAN) -vet=off
# The compiler is faster if it collects its garbage less often.
ROOMY := GOGC=400
LINK := -ldflags '-s -w -X main.version=$(VERSION)'
PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
TAGS := $(LEAN),cloud,flink,dataflow,kafka,release,prism,python
# The commit of each release that later versions must stay true to.
RELEASES := f48dded387f1d06024966bc37acc15cea1ef5875

export RECORDMILL := $(CURDIR)/build/recordmill
export PATH := $(CURDIR)/build/tools/bin:$(PATH)
# A shared cache replays findings under another checkout's paths, where their nolint lines are not found.
export GOLANGCI_LINT_CACHE := $(CURDIR)/build/golangci-cache

.PHONY: recordmill compile install dist test test-prism test-race lint test-release test-interop test-cloud test-flink test-dataflow test-kafka bench downloads clean

recordmill:
	$(ROOMY) go build $(LINK) -o $(RECORDMILL) ./pipeline

# Fills Go's cache with all that the tests and lint share.
compile: recordmill
	$(ROOMY) go list -export -test -deps -tags $(TAGS) ./... >/dev/null

install: recordmill
	install -d '$(DESTDIR)$(PREFIX)/bin'
	install -m 755 $(RECORDMILL) '$(DESTDIR)$(PREFIX)/bin/recordmill'

dist:
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
		name=recordmill-$(VERSION)-$${platform%/*}-$${platform#*/}; \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} go build -trimpath $(LINK) -o dist/$$name/recordmill ./pipeline; \
		cp README.md LICENSE specs/spec.schema.json dist/$$name; \
		tar -C dist -czf dist/$$name.tar.gz $$name; \
		rm -r dist/$$name; \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} GOFLAGS='$(GOFLAGS) -trimpath' RECORDMILL_VERSION=$(VERSION) \
			$(PYTHON) -m pip wheel -q --no-deps --wheel-dir dist .; \
	done
	cd dist && shasum -a 256 *.tar.gz *.whl > SHA256SUMS

test:
	go test -timeout 20m ./...
	go test -tags purego ./internal/values/simd ./internal/values/jsonscan ./internal/rules/picture/...

# Prism listens on every interface and runs commands for anyone, so each test binary gets a network with loopback alone.
ISOLATED := go test -count=1 -timeout 20m -tags $(LEAN),prism -exec $(CURDIR)/integration/prism/isolated
test-prism: recordmill build/venv/.done
	RECORDMILL_PYTHON=$(CURDIR)/build/venv/bin/python $(ISOLATED) -run Prism ./transforms ./pipeline ./integration/prism

# The race detector compiles every dependency again, so these tests must link neither Beam nor a cloud client.
RACED := $(foreach layer,engine operators sinks columns,./internal/$(layer)/...) ./internal/storage/parts ./internal/sources ./shards ./tfrecord ./arrayrecord
test-race:
	! go list -test -deps $(RACED) | grep -E '^(github.com/apache/beam|cloud.google.com|gocloud.dev|github.com/aws|google.golang.org/api)/'
	$(ROOMY) CGO_ENABLED=1 go test -race -short -timeout 25m -exec 'env -u GOGC' $(RACED)

# golangci-lint runs the analyzers of go vet, but reports nothing about assembly or generated code.
lint: build/tools/.done build/venv/.done
	! git ls-files '*.go' | xargs gofmt -l | grep .
	go vet ./internal/values/simd ./tfexample
	golangci-lint run --build-tags $(TAGS) ./...
	build/venv/bin/ruff check .
	build/venv/bin/ruff format --check .
	build/venv/bin/mypy bench
	build/venv/bin/mypy interop
	build/venv/bin/mypy python examples/python
	build/venv/bin/mypy internal/python

test-release: recordmill $(RELEASES:%=build/releases/%/recordmill)
	RELEASES='$(RELEASES:%=$(CURDIR)/build/releases/%)' go test -count=1 -tags $(LEAN),release ./integration/release

test-interop: recordmill build/tools/.done build/venv/.done build/models/.done build/loaders/.done
	RECORDMILL_PYTHON=$(CURDIR)/build/venv/bin/python go test -count=1 -tags $(LEAN),python -run 'Pair/python' ./internal/engine/pairs
	build/venv/bin/pytest -q interop

test-cloud: recordmill build/tools/.done
	go test -count=1 -tags $(LEAN),cloud ./integration/cloud

test-flink: recordmill build/flink/.done build/venv/.done
	RECORDMILL_PYTHON=$(CURDIR)/build/venv/bin/python FLINK_JARS=$(CURDIR)/build/flink go test -count=1 -timeout 20m -tags $(LEAN),flink ./integration/flink

test-dataflow: recordmill
	go test -count=1 -tags $(LEAN),dataflow ./integration/dataflow

test-kafka: recordmill build/kafka/.done
	KAFKA_JARS=$(CURDIR)/build/kafka go test -count=1 -tags $(LEAN),kafka ./integration/kafka

# All that the targets above fetch, other than Go's modules.
downloads: $(foreach dir,tools venv models loaders flink kafka,build/$(dir)/.done)

bench: recordmill build/venv/.done
	build/venv/bin/python bench/run.py $(BENCH_FLAGS)

build/venv/.done: requirements.txt
	$(PYTHON) -m venv build/venv
	build/venv/bin/pip install -q -r requirements.txt
	touch $@

build/models/.done: interop/models.py | build/venv/.done
	build/venv/bin/python $< $(@D)
	touch $@

# A Python with PyTorch and without TensorFlow. PyPI's PyTorch would bring gigabytes of CUDA.
build/loaders/.done: requirements.txt
	micromamba create -q -y -p $(CURDIR)/build/loaders -c conda-forge python=3.12 pip pytorch-cpu=2.13
	build/loaders/bin/pip install -q $$(grep -E '^(array_record|grain|importlib_resources|pillow|tensorflow-datasets)==' $<)
	build/loaders/bin/pip install -q --no-deps megatron-core==0.16.1
	touch $@

build/tools/.done:
	micromamba create -q -y -p $(CURDIR)/build/tools -c conda-forge golangci-lint=2.12.2 seaweedfs=4.18 ffmpeg=9.0 libjpeg-turbo
	touch $@

build/releases/%/recordmill:
	mkdir -p $(@D)
	git archive $* | tar -x -C $(@D)
	cd $(@D) && go build -buildvcs=false $(LINK) -o recordmill ./pipeline

build/%/.done: integration/%/pom.xml
	rm -rf $(@D)
	mvn -B -q -f $< dependency:copy-dependencies -DoutputDirectory=$(CURDIR)/$(@D)
	touch $@

clean:
	rm -rf build dist
