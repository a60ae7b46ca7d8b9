"""The one-shot command that wrap_cli.py assumes, over the example store, with its state in a JSON file."""

import argparse
import json
from pathlib import Path

from provider import StoreError, make_provider

parser = argparse.ArgumentParser()
parser.add_argument("operation")
parser.add_argument("--db", type=Path, required=True)
parser.add_argument("--budgets", type=json.loads)
parser.add_argument("--ask", action="store_true")
args = parser.parse_args()


def load():
    if args.db.exists():
        store.entries, store.audit = json.loads(args.db.read_bytes())


def ask(payload, write):
    print(json.dumps({"question": {"payload": payload, "write": write}}), flush=True)
    answer = json.loads(input())
    load()  # another command may have written meanwhile
    return answer


options = {"budgets": args.budgets, "gate": args.ask and ask}
store = make_provider({name: value for name, value in options.items() if value})
load()
try:
    ending = {"result": getattr(store, args.operation)(*json.loads(input()))}
except StoreError as error:
    ending = {"error": {"message": str(error), **vars(error)}}
args.db.write_text(json.dumps([store.entries, store.audit]))
print(json.dumps(ending))
