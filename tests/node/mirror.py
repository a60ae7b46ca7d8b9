"""A provider that shows what its harness passes it. mirror.mjs is the same in JavaScript."""

from hashlib import sha256
from math import inf, nan
from pathlib import Path
from types import SimpleNamespace


class Failure(Exception):
    def __init__(self, code):
        super().__init__("refused")
        self.code, self.details, self.flat = code, {"n": nan}, 1


def make_provider(options):
    budgets, gate = options.get("budgets"), options.get("gate")
    if budgets and budgets["user"]["workspace"] == 0:
        raise Failure("STORE_CORRUPT")
    files = [Path(options["dbPath"]), Path(options["dbPath"] + ".d/small")]
    converters = {}

    def echo(*given):
        return given

    def answer(payload, write):
        try:
            return gate(payload, write)
        except Exception:
            return "threw"

    def ask(payloads, write):
        return [answer(payload, write) for payload in payloads or []]

    def remove(payloads, write):
        ask(payloads, write)
        raise Failure("WRITE_DENIED")

    def seed(size, _):
        files[1].parent.mkdir(exist_ok=True)
        files[0].write_text("x" * size)
        files[1].write_text("x")

    def register(converter):
        if not converter:
            raise Failure("INVALID_INPUT")
        converters[converter["id"]] = converter
        return lambda: converters.pop(converter["id"], None)

    return SimpleNamespace(
        name="mirror",
        version="1",
        add=ask,
        import_envelope=ask,
        replace=echo,
        remove=remove,
        seed=seed,
        query=lambda given=None, options=None: [given, options],
        audit_list=echo,
        validate=echo,
        propose=echo,
        decide=echo,
        budgets=lambda: [budgets, gate is not None],
        list_entries=lambda: [sha256(file.read_bytes()).hexdigest() for file in files if file.exists()],
        mark_newer=lambda: None,
        export_envelope=lambda: [inf],
        formats=SimpleNamespace(
            list=lambda: list(converters),
            adapt=lambda name, payload: converters[name]["adapt"](payload),
            export=lambda name, entries: converters[name]["export"](entries),
            register=register,
        ),
    )
