# From the repository's root:
#   docker build -f deploy/Dockerfile -t recordmill .
#   docker build -f deploy/Dockerfile --target ffmpeg -t recordmill:ffmpeg .
#   docker build -f deploy/Dockerfile --target flex-template --platform linux/amd64 -t IMAGE .

FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION=unknown
RUN GOARCH=$TARGETARCH make recordmill VERSION=$VERSION && install -d -m 1777 /rootfs/tmp

# Dataflow starts this image to submit a job. The same binary is then staged for the workers.
FROM gcr.io/dataflow-templates-base/go-template-launcher-base AS flex-template
COPY --from=build /src/build/recordmill /recordmill
ENV FLEX_TEMPLATE_GO_BINARY=/recordmill
ENTRYPOINT ["/opt/google/dataflow/go_template_launcher"]

# For video and compressed audio.
FROM debian:13-slim AS ffmpeg
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates ffmpeg && rm -rf /var/lib/apt/lists/*
COPY --from=build /src/build/recordmill /recordmill
USER 65532:65532
WORKDIR /data
ENTRYPOINT ["/recordmill"]

FROM scratch AS recordmill
COPY --from=build /rootfs/ /
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /src/build/recordmill /recordmill
USER 65532:65532
WORKDIR /data
ENTRYPOINT ["/recordmill"]
