name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  ci:
    uses: ./.github/workflows/ci.yaml

  binary:
    strategy:
      matrix:
        include:
          - { platform: linux-amd64, runner: ubuntu-24.04, static: + }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm, static: + }
          - { platform: darwin-arm64, runner: macos-15, static: "-" }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo rustc --locked --release --bin nodegate -- -C target-feature=${{ matrix.static }}crt-static
      - name: Check that the tag is the binary's version
        run: test "$(target/release/nodegate --version)" = "nodegate ${GITHUB_REF_NAME#v}"
      - run: cp target/release/nodegate nodegate-${{ matrix.platform }}
      - uses: actions/upload-artifact@v4
        with:
          name: nodegate-${{ matrix.platform }}
          path: nodegate-${{ matrix.platform }}

  publish:
    needs: [ci, binary]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
      packages: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          pattern: nodegate-*
          path: dist
          merge-multiple: true
      - uses: docker/setup-buildx-action@v3
      - uses: azure/setup-helm@v4
        with:
          version: v4.2.0
      - name: Name the release
        run: |
          echo "VERSION=${GITHUB_REF_NAME#v}" >>"$GITHUB_ENV"
          echo "REGISTRY=ghcr.io/${GITHUB_REPOSITORY_OWNER,,}" >>"$GITHUB_ENV"
      - name: Log in
        run: |
          docker login "${REGISTRY%%/*}" --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          helm registry login "${REGISTRY%%/*}" --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
      - name: Push the image
        run: |
          cp /etc/ssl/certs/ca-certificates.crt dist/
          docker buildx build --push --file Dockerfile --build-arg SOURCE=prebuilt \
            --platform linux/amd64,linux/arm64 --tag "$REGISTRY/nodegate:$VERSION" \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
            --label "org.opencontainers.image.version=$VERSION" dist
      - name: Push the chart, pointed at that image
        run: |
          sed -i "s|localhost/nodegate|$REGISTRY/nodegate|" charts/nodegate/values.yaml
          helm package charts/nodegate --version "$VERSION" --app-version "$VERSION" --destination dist
          helm push "dist/nodegate-$VERSION.tgz" "oci://$REGISTRY/charts"
      - name: Publish the binaries and the chart
        working-directory: dist
        run: |
          sha256sum nodegate-* >SHA256SUMS
          flags=(--verify-tag --generate-notes)
          [[ $VERSION != *-* ]] || flags+=(--prerelease)
          gh release create "$GITHUB_REF_NAME" "${flags[@]}" nodegate-* SHA256SUMS
