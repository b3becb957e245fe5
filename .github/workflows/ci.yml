name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - uses: mamba-org/setup-micromamba@v2
      - run: sudo apt-get update && sudo apt-get install -y --no-install-recommends prometheus
      - uses: Swatinem/rust-cache@v2
      # The coding client's test runs in a network namespace, which Ubuntu otherwise keeps for root.
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
      - uses: actions/upload-artifact@v4
        if: always()
        with: { name: eval-reports, path: target/eval-reports }

  spin:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    env:
      SPIN_RELEASE: v4.2.6
      SPIN_ARCHIVE_SHA256: e506046c2e28329bb773b64fb349a996faace014874922094d4c67936a3fa017
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - uses: mamba-org/setup-micromamba@v2
      - uses: Swatinem/rust-cache@v2
      - name: Install Spin
        working-directory: ${{ runner.temp }}
        run: |
          archive="spin-$SPIN_RELEASE-linux-amd64.tar.gz"
          curl --fail --location --remote-name \
            "https://github.com/spinframework/spin/releases/download/$SPIN_RELEASE/$archive"
          echo "$SPIN_ARCHIVE_SHA256  $archive" | sha256sum --check
          sudo tar --extract --file "$archive" --directory /usr/local/bin spin
      - run: cargo xtask test --runtime spin
