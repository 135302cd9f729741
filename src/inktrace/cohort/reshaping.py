"""The options that still apply to a cohort that is already loaded."""

from __future__ import annotations

from dataclasses import replace

from inktrace.cohort.classes import Wishes
from inktrace.cohort.contents import Contents
from inktrace.cohort.core import Cohort
from inktrace.cohort.feature_columns import TARGET, UNLISTED, check_globs, matches
from inktrace.cohort.options import CohortOptions, no_columns_to_choose
from inktrace.cohort.roles import FeatureChoice
from inktrace.cohort.selection import all_samples, retargeted, with_samples
from inktrace.cohort.visits import check_order, in_time_order
from inktrace.cohort.wide import LAYOUT
from inktrace.errors import UsageError
from inktrace.io.header import key

_APPLY = {
    "labelled",
    "target",
    "class_order",
    "visit_order",
    "features",
    "add_features",
    "positive",
    "negative",
}


def reshaped(cohort: Cohort, options: CohortOptions, notes: list[str]) -> Cohort:
    """The cohort with this target, these classes, this order of visits and these features."""
    given = options.given()
    if unused := sorted(set(given) - _APPLY):
        raise UsageError(f"This cohort is already loaded. Give {', '.join(unused)} to load_cohort instead.")
    if options.visit_order:
        check_order(options.visit_order, cohort.samples, cohort.name)
        cohort = with_samples(cohort, in_time_order(all_samples(cohort), options.visit_order))
    if options.labelled and options.target and cohort.kind == "features":
        cohort = _with_feature_as_fact(cohort, options.target)
    if options.features:
        cohort = _with_features(cohort, options.features)
    if options.add_features:
        cohort = cohort.with_families(options.add_features)
    if not options.labelled:
        return cohort.unlabelled()
    wishes = Wishes(options.positive, options.negative, options.class_order)
    if options.target or wishes != Wishes():
        cohort = retargeted(cohort, options.target, wishes, notes)
    return replace(cohort, settings={**cohort.settings, **given}) if given else cohort


def _with_feature_as_fact(cohort: Cohort, target: str) -> Cohort:
    """A feature that is to be predicted is a feature no longer."""
    values = cohort.feature_values()
    if not (found := [name for name in values if key(name) == key(target)]):
        return cohort
    by_sample = values[found[0]].groupby(cohort.sample_of)
    if by_sample.nunique().max() > 1:
        raise UsageError(f"{cohort.name}: {found[0]} differs between a person's tasks, so it is no target.")
    cohort = with_samples(cohort, all_samples(cohort).assign(**{found[0]: by_sample.first()}))
    return _only(cohort, [name for name in values if name != found[0]], TARGET)


def _with_features(cohort: Cohort, globs: tuple[str, ...]) -> Cohort:
    if cohort.kind == "recordings":
        raise no_columns_to_choose(cohort.name, globs)
    headers = _headers(cohort)
    check_globs(globs, [*headers, *headers.values()], list(headers), cohort.name)
    wanted = {
        feature for header, feature in headers.items() if matches(header, globs) or matches(feature, globs)
    }
    if partly := [
        h for h, f in headers.items() if f in wanted and not (matches(h, globs) or matches(f, globs))
    ]:
        raise UsageError(
            f"{cohort.name}: to leave out {partly[0]} for one task alone, give --features to load_cohort."
        )
    cohort = _only(
        cohort, [feature for feature in dict.fromkeys(headers.values()) if feature in wanted], UNLISTED
    )
    assert cohort.feature_choice is not None
    return replace(cohort, feature_choice=replace(cohort.feature_choice, unsure=(), stated=True))


def _headers(cohort: Cohort) -> dict[str, str]:
    """The feature that each column of the user's table holds."""
    table = cohort.contents.strokes if cohort.kind == "strokes" else cohort.contents.features
    assert table is not None
    if (layout := cohort.contents.cache.get(LAYOUT)) is None:
        return {name: name for name in table}
    return {layout.sheet.names[column]: feature for column, (feature, _) in layout.blocks.items()}


def _only(cohort: Cohort, features: list[str], reason: str) -> Cohort:
    headers, old = _headers(cohort), cohort.contents
    choice = cohort.feature_choice or FeatureChoice(tuple(headers))
    used = tuple(header for header, feature in headers.items() if feature in features)
    dropped = [(header, reason) for header, feature in headers.items() if feature not in features]
    unsure = tuple(header for header in choice.unsure if header in used)
    table = old.strokes if cohort.kind == "strokes" else old.features
    assert table is not None
    contents = (
        Contents(strokes=table[features]) if cohort.kind == "strokes" else Contents(features=table[features])
    )
    if layout := old.cache.get(LAYOUT):
        blocks = {column: block for column, block in layout.blocks.items() if block[0] in features}
        contents.cache[LAYOUT] = replace(layout, blocks=blocks)
    choice = FeatureChoice(used, (*choice.left_out, *dropped), unsure, choice.stated)
    return replace(cohort, contents=contents, feature_choice=choice)
