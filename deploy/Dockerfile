# syntax=docker/dockerfile:1
# From the repository's root:
#   docker build -f deploy/Dockerfile -t inktrace .
#   docker build -f deploy/Dockerfile -t inktrace:cuda --build-arg FLAVOUR=cuda .
ARG FLAVOUR=cpu

FROM python:3.11-slim-bookworm AS python

FROM python AS cpu
ENV PIP_EXTRA_INDEX_URL=https://download.pytorch.org/whl/cpu

# PyTorch's default wheels carry the CUDA libraries, so the host needs only NVIDIA's driver and container toolkit.
FROM python AS cuda

# hadolint ignore=DL3006
FROM ${FLAVOUR} AS build
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY src src
RUN python -m venv /opt/inktrace \
    && /opt/inktrace/bin/pip install --no-cache-dir ".[deep,station,cluster]"

FROM python
RUN useradd --uid 10001 --user-group --create-home inktrace \
    && install -d -o inktrace -g inktrace /work
COPY --from=build /opt/inktrace /opt/inktrace
# Every cache is under /tmp, so the image also runs with a read-only root and under any other user ID.
ENV PATH=/opt/inktrace/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    XDG_CACHE_HOME=/tmp/cache \
    NUMBA_CACHE_DIR=/tmp/cache/numba \
    MPLCONFIGDIR=/tmp/cache/matplotlib \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 10001:10001
WORKDIR /work
ENTRYPOINT ["inktrace"]
CMD ["--help"]
