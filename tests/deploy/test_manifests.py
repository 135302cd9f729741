"""No container engine is needed: the manifests meet Kubernetes' schemas, and their commands parse."""

import re
import tomllib
from pathlib import Path

import kubernetes_validate
import pytest
import typer
import yaml
from distributed.cli import dask_scheduler, dask_worker

import inktrace
from inktrace.cli.app import app

ROOT = Path(__file__).parents[2]
DOCUMENTS = [yaml.safe_load(path.read_text()) for path in sorted((ROOT / "deploy").glob("*.yaml"))]
OBJECTS = [item for document in DOCUMENTS for item in document.get("items", [document])]


def holding(key, value):
    """Every mapping within a value that has this key."""
    if isinstance(value, dict) and key in value:
        yield value
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from holding(key, inner)


PODS = list(holding("containers", OBJECTS))
CONTAINERS = [container for pod in PODS for container in pod["containers"]]


def test_objects_and_the_pods_inside_the_operators_objects_meet_the_schemas():
    built_in = [item for item in OBJECTS if "dask.org" not in item["apiVersion"]]
    pods = [{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"}, "spec": pod} for pod in PODS]
    assert (len(built_in), len(pods)) == (3, 5)
    for item in built_in + pods:
        kubernetes_validate.validate(item, "1.33", strict=True)
    with pytest.raises(kubernetes_validate.ValidationError):
        kubernetes_validate.validate(pods[0] | {"spec": {"container": []}}, "1.33", strict=True)


@pytest.mark.parametrize("container", CONTAINERS, ids=lambda container: container["name"])
def test_each_command_is_one_that_its_program_accepts(container):
    name, *arguments = container.get("args") or container["command"][1:]
    programs = typer.main.get_command(app).commands | {
        "scheduler": dask_scheduler.main,
        "worker": dask_worker.main,
    }
    parsed = programs[name].make_context(name, arguments)
    assert not parsed.args
    assert not parsed.params.get("preload_argv")
    assert parsed.params.get("scheduler") in (None, "tcp://inktrace-scheduler:8786")


def test_gpu_work_gets_a_gpu_and_the_cuda_image_of_this_version():
    for container in CONTAINERS:
        wants_gpu = bool({"cuda", "GPU=1"} & set(container.get("args") or container["command"]))
        assert ("nvidia.com/gpu" in container["resources"]["limits"]) == wants_gpu
        assert container["image"].endswith(f":{inktrace.__version__}" + "-cuda" * wants_gpu)


def test_the_image_installs_extras_that_exist_and_nothing_runs_as_root():
    dockerfile = (ROOT / "deploy/Dockerfile").read_text()
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    assert set(re.search(r'"\.\[(.+)\]"', dockerfile)[1].split(",")) <= set(extras)
    assert int(re.findall(r"^USER (\d+)", dockerfile, re.MULTILINE)[-1]) > 0
    assert all(pod["securityContext"]["runAsNonRoot"] for pod in PODS)
