name: CI
on: [push, pull_request]
permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    # The runner has no GPU. The image supplies nvcc, so that the CUDA code is compiled.
    container: nvidia/cuda:13.0.1-devel-ubuntu24.04
    steps:
      - name: Install what the next steps need
        run: |
          apt-get update
          apt-get install --yes --no-install-recommends git
          git config --global --add safe.directory '*'
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run
