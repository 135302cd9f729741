name: Image

# A tag v0.1.0 publishes :0.1.0 and :0.1.0-cuda. Any other run only builds the images and tries them.
on:
  push:
    tags: ["v*"]
  pull_request:
    paths: [deploy/Dockerfile*, pyproject.toml, .github/workflows/image.yml]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  image:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
      packages: write
    strategy:
      matrix:
        include:
          - { flavour: cpu, suffix: "" }
          - { flavour: cuda, suffix: -cuda }
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Make room for the CUDA libraries
        if: matrix.flavour == 'cuda'
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet
      - name: Build
        run: >-
          docker build --file deploy/Dockerfile --build-arg FLAVOUR=${{ matrix.flavour }} --tag inktrace
          --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" .
      - name: Run the demo, offline and read-only
        run: docker run --rm --network none --read-only --tmpfs /tmp inktrace demo --out /tmp/demo
      - name: Publish
        if: github.event_name == 'push'
        env:
          TOKEN: ${{ secrets.GITHUB_TOKEN }}
          SUFFIX: ${{ matrix.suffix }}
        run: |
          name="ghcr.io/${GITHUB_REPOSITORY_OWNER,,}/inktrace:${GITHUB_REF_NAME#v}$SUFFIX"
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          docker tag inktrace "$name"
          docker push "$name"
