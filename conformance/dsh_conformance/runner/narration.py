"""Tells a case as the numbered steps of a finding."""

from string import ascii_lowercase

from dsh_conformance.oracle.model.store import writer_of
from dsh_conformance.oracle.model.values import member
from dsh_conformance.oracle.rules.host import may_never_approve
from dsh_conformance.oracle.wording import show
from dsh_conformance.vocabulary import ALLOWED, LAYERS, WRITES, Json, Layer, limits_of
from dsh_fixtures.cases import Call, Case, calls_during

_SHOWN = 70
_SHOWN_INPUTS = 3
_TOLD_APART = (
    "op",
    "input",
    "write",
    "gate",
    "during",
    "watch",
    "expect",
    "save",
    "handle",
    "reuse",
    "crash",
    "diskFull",
)


def narrate(case: Case) -> list[str]:
    limits = limits_of(case["budgets"]) if "budgets" in case else {}
    steps = []
    for call in case["calls"]:
        limits = limits_of(call["budgets"]) if "budgets" in call and call["op"] == "reopen" else limits
        steps.append("\n".join(_lines(call, limits)))
    return steps


def _lines(call: Call, limits: dict[Layer, int]) -> list[str]:
    op = call["op"]
    if op == "together":
        return _side_by_side(call, limits)
    if op == "repeat":
        return [
            f"{call['times']} times, with {{n}} counting from 0000:",
            *(_lines(each, limits)[0] for each in call["calls"]),
        ]
    if op == "openAnother":
        return [f"open another store with the budgets {show(call['budgets'])}"]
    words = [f"{_who(call)}  {op}" if op in WRITES or "write" in call else op]
    if "input" in call:
        words.append(_input(op, call["input"], limits))
    words += [
        f"{name}={show(value, _SHOWN)}"
        for name, value in call.items()
        if name not in _TOLD_APART and name != "budgets"
    ]
    if "budgets" in call:
        words.append("with other limits")
    if call.get("handle"):
        words.append("through a second provider")
    if "reuse" in call:
        words.append(f"and the caller changes the {'arguments' if call['reuse'] == 'input' else 'result'}")
    if "diskFull" in call:
        words.append("while the disk fills up")
    elif "crash" in call:
        words.append("with a crash at any point")
    if "save" in call:
        words.append(f"saved as {call['save']}")
    gate = call.get("gate", {"outcome": ALLOWED})
    if gate.get("throws") or gate.get("outcome") != ALLOWED:
        answer = f"answers {show(gate['outcome'], _SHOWN)}" if "outcome" in gate else "answers nothing"
        words.append(f"and the gate {'throws' if gate.get('throws') else answer}")
    when = "unanswered" if op == "kill" else "during approval"
    nested = [line for inner in calls_during(call) for line in _lines(inner, limits)]
    nested = nested if len(nested) <= 6 else [*nested[:3], f"and {len(nested) - 3} more"]
    return [" ".join(words), *(f"{when}: {line}" for line in nested)]


def _side_by_side(step: Call, limits: dict[Layer, int]) -> list[str]:
    answers = "all at once"
    if "order" in step:
        answers = f"in the order {', '.join(ascii_lowercase[position] for position in step['order'])}"
    closing = " after close() has been called," if step.get("close") else ""
    rows = (
        f"‖ {letter}. {_lines(call, limits)[0]}"
        for letter, call in zip(ascii_lowercase, step["calls"], strict=False)
    )
    return [f"at the same time, with gates that answer{closing} {answers}:", *rows]


def _who(call: Call) -> str:
    writer = writer_of(call.get("write"))
    if writer.session is None:
        return f"write={show(call['write'], _SHOWN)}" if "write" in call else "no write"
    agent = f"agent {writer.preset}" if writer.preset else f"session {writer.session}"
    agent = f"{agent} in {writer.cwd}" if writer.cwd else agent
    return f"{agent}, which may never approve," if may_never_approve(call) else agent


def _input(op: str, given: object, limits: dict[Layer, int]) -> str:
    if op == "seed" and isinstance(given, list):
        items = [_input("add", item, limits) for item in given[:_SHOWN_INPUTS]]
        more = [f"and {len(given) - _SHOWN_INPUTS} more"] if len(given) > _SHOWN_INPUTS else []
        return f"[{', '.join(items + more)}]"
    layer = (member(given, "track"), member(given, "scope"))
    if op not in WRITES or not isinstance(given, dict) or layer not in LAYERS:
        return show(given, 2 * _SHOWN)
    return _fields(op, given, limits)


def _fields(op: str, given: Json, limits: dict[Layer, int]) -> str:
    rest = dict(given)
    layer = (rest.pop("track"), rest.pop("scope"))
    words = [show(rest.pop(name), _SHOWN) for name in ("match", "matches") if name in rest]
    if "text" in rest:
        link = {"replace": ["with"], "consolidate": ["into"]}.get(op, [])
        words += [*link, show(rest.pop("text"), _SHOWN)]
    words += [f"{name}={show(value, _SHOWN)}" for name, value in rest.items()]
    limit = f", limit {limits[layer]}" if limits else ""
    return f"{' '.join(words)} ({'/'.join(layer)}{limit})"
