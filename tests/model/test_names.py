"""A stored name may be added, and may change only through a migration.

names-N.json lists what files of format N hold. Add new names to the newest list; remove none from any.
"""

import ast
import inspect
import json
from dataclasses import fields
from pathlib import Path

import pytest

from inktrace.cohort import Target
from inktrace.methods.base import Component
from inktrace.model import migrations
from inktrace.model.card import AddedValue, Card, Fault, Performance
from inktrace.model.inputs import Device, Inputs
from inktrace.model.names import CLASSES, class_of, name_of
from inktrace.model.thresholds import PredictionInterval

HERE = Path(__file__).parent


def stored_by(kind):
    """Its settings, and each attribute ending in _ that its code assigns."""
    trees = [ast.parse(inspect.getsource(base)) for base in kind.__mro__ if issubclass(base, Component)]
    assigned = {
        node.attr
        for tree in trees
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
        if getattr(node.value, "id", "") == "self" and node.attr.endswith("_") and node.attr[0] != "_"
    }
    return assigned | {each.name for each in fields(kind)}


def listed(number):
    return {
        name: set(held.split())
        for name, held in json.loads((HERE / f"names-{number}.json").read_text()).items()
    }


@pytest.mark.parametrize("number", range(1, migrations.FORMAT + 1))
def test_each_name_that_was_ever_stored_leads_to_one_of_today(number):
    nodes = [{"component": name, "state": dict.fromkeys(held)} for name, held in listed(number).items()]
    migrations.migrate_parts({"method": nodes}, number)
    lost = {node["component"]: set(node["state"]) - stored_by(class_of(node["component"])) for node in nodes}
    assert not {name: gone for name, gone in lost.items() if gone}, "add a step to model/migrations.py"


def test_each_name_of_today_is_listed():
    assert {name: stored_by(class_of(name)) for name in CLASSES} == listed(migrations.FORMAT)


def test_the_rest_of_the_index_keeps_its_names():
    held = {
        AddedValue: "covariates message p_value shown",
        Card: "added_value checks cohort cross_validation data_sha256 description faults folds method "
        "realigned reference_group repeats seed simulated target target_sensitivity trained_on visits_used",
        Performance: "coverage metrics people sizes too_close_share",
        Fault: "code people repaired severity what",
        Target: "classes column kind ordered",
        PredictionInterval: "ceiling floor margin span",
        Inputs: "added_features ages columns device forms headers kind length_unit missing_codes "
        "missing_zeros reading tasks usual_task_count",
        Device: "angles hover peak_pressure rate_hz",
    }
    assert {kind: " ".join(sorted(inspect.get_annotations(kind))) for kind in held} == held


def test_each_class_is_where_the_table_says():
    assert [name_of(class_of(name)) for name in CLASSES] == list(CLASSES)
