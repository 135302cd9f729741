"""Running independent pieces of work, here or on a cluster, and keeping what has finished."""

from inktrace.compute.runner import Runner

__all__ = ["Runner"]
