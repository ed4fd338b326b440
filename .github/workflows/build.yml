# Builds the wheels and the image. It publishes neither.
name: Build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  wheels:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: pipx install uv
      - run: scripts/build
      - run: scripts/check-platforms
      - uses: actions/upload-artifact@v6
        with:
          name: wheels
          path: dist/*.whl
          if-no-files-found: error

  image:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: docker build --tag skillyard .
      - name: Start it, and wait until it is ready
        run: |
          docker run --detach --init --name skillyard --publish 127.0.0.1:8000:8000 skillyard
          curl --fail --silent --show-error --retry 60 --retry-delay 5 --retry-all-errors \
            http://127.0.0.1:8000/readyz
      - if: failure()
        run: docker logs skillyard
