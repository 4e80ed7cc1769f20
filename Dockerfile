# Where the binary comes from: `compiled` from this checkout, or `prebuilt` by the release workflow.
ARG SOURCE=compiled
# Any image with Rust, a C compiler, a static C library and CA roots.
ARG BUILDER=docker.io/library/rust:1.95-bookworm

FROM ${BUILDER} AS compiled
# The Cargo profile.
ARG PROFILE=release
WORKDIR /src
# .dockerignore lists what this copies.
COPY . .
# Cargo goes by the files' times, so without `touch` it could keep another checkout's cached binary.
# Only the last crate is linked statically, because procedural macros cannot be.
RUN --mount=type=cache,target=/usr/local/cargo/registry,sharing=locked \
    --mount=type=cache,target=/src/target,sharing=locked \
    touch src/lib.rs src/main.rs && \
    cargo rustc --locked --profile "$PROFILE" --bin nodegate -- -C target-feature=+crt-static -C strip=symbols && \
    if [ "$PROFILE" = dev ]; then folder=debug; else folder=$PROFILE; fi && \
    install -D "target/$folder/nodegate" /out/nodegate && \
    install -m 644 /etc/ssl/certs/ca-certificates.crt /out/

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
# BuildKit can apply --chmod to the folders that it creates too, and 644 would lock the user out.
COPY --from=source /out/ca-certificates.crt /etc/ssl/certs/ca-certificates.crt
COPY --from=source --chmod=755 /out/nodegate /nodegate
USER 65532:65532
EXPOSE 8080 9443
ENTRYPOINT ["/nodegate"]
