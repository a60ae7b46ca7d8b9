"""What a write would do to a faultless store, for judging calls, planning them, and lost replies."""

from dsh_conformance.oracle.model.prediction import Prediction, measure
from dsh_conformance.oracle.model.request import Request
from dsh_conformance.oracle.model.store import Model
from dsh_conformance.oracle.rules import budgets, envelope, input, match
from dsh_conformance.vocabulary import ALLOWED, WRITES
from dsh_fixtures.cases import Call, calls_during


def read_request(call: Call) -> Request:
    return envelope.read_import(call) if call["op"] == "importEnvelope" else input.read_write(call)


def predict(model: Model, request: Request) -> Prediction:
    prediction = measure(model, request)
    match.predict_failures(model, request, prediction)
    budgets.predict_failures(model, prediction)
    return prediction


def would_be_asked(model: Model, call: Call) -> bool:
    """Whether the calls scripted for a write's approval get made."""
    if not calls_during(call):
        return False
    request = read_request(call)
    return not request.refusals and not predict(model, request).refusals


def simulate(model: Model, call: Call) -> bool:
    """Apply a write to the model if it surely succeeds. New entries have only what matching needs."""
    if call["op"] not in WRITES:
        return False
    request = read_request(call)
    if request.refusals or ("gate" in call and call["gate"].get("outcome") != ALLOWED):
        return False
    prediction = predict(model, request)
    if prediction.refusals or prediction.targets is None or len(prediction.targets) < len(request.matches):
        return False
    for entry_id, target in prediction.targets.items():
        if request.op == "replace":
            model.entries[entry_id] = {**target, "text": request.items[0]["text"]}
            return True
        del model.entries[entry_id]
    for item in request.items:
        entry_id = str(len(model.used_ids))
        model.used_ids.add(entry_id)
        model.homes[entry_id] = request.writer
        model.entries[entry_id] = {
            "id": entry_id,
            "track": item["track"],
            "scope": item["scope"],
            "text": item["text"],
            "agentKey": item.get("agentKey", request.writer.preset),
            "workspaceKey": request.writer.cwd,
        }
    return True
