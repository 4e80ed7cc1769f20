# Where the binary comes from: `compiled` from this checkout, or `prebuilt` (see scripts/image).
ARG SOURCE=compiled

FROM docker.io/library/rust:1.95-bookworm AS compiled
WORKDIR /src
COPY Cargo.toml Cargo.lock ./
COPY src src
# Only the last crate gets the flag, because procedural macros cannot be linked statically.
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/src/target,sharing=locked \
    cargo rustc --locked --profile dist --bin nodegate -- -C target-feature=+crt-static && \
    install -D target/dist/nodegate /out/nodegate && \
    cp /etc/ssl/certs/ca-certificates.crt /out/

FROM scratch AS prebuilt
ARG TARGETARCH
COPY nodegate-linux-${TARGETARCH} /out/nodegate
COPY ca-certificates.crt /out/

FROM ${SOURCE} AS source

# Zone data is compiled into the binary.
FROM scratch
LABEL org.opencontainers.image.title="nodegate" \
      org.opencontainers.image.description="Admission webhook and controllers for machine manifests" \
      org.opencontainers.image.licenses="Apache-2.0"
COPY --from=source --chmod=644 /out/ca-certificates.crt /etc/ssl/certs/ca-certificates.crt
COPY --from=source --chmod=755 /out/nodegate /nodegate
USER 65532:65532
EXPOSE 8080 9443
ENTRYPOINT ["/nodegate"]
