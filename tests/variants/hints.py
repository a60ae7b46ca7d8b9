"""Scores for how likely a sequence is to catch a sneaky variant. They decide only what is tried first."""

import json

from dsh_fixtures.cases import walk


def no_hint(case):
    return 0


def largest_batch(case):
    return max((len(given) for given in inputs(case) if isinstance(given, list)), default=0)


def longest_text(case):
    return max((len(str(given.get("text"))) for given in inputs(case) if isinstance(given, dict)), default=0)


def calls_to(op):
    return lambda case: sum(call["op"] == op for call in walk(case["calls"]))


def mentions(text):
    return lambda case: json.dumps(case, ensure_ascii=False).count(text)


def inputs(case):
    return [call.get("input") for call in case["calls"]]
