"""Checks for the legal variants whose choice shows in no reply. Each takes a factory and an unused path."""

import asyncio
import inspect
from contextlib import closing

from dsh_conformance.reference.errors import StoreError


def opened(make_provider, path):
    return closing(make_provider({"dbPath": str(path)}))


def has_camel_case_names(make_provider, path):
    with opened(make_provider, path) as provider:
        return hasattr(provider, "listEntries") and not hasattr(provider, "list_entries")


def is_asynchronous(make_provider, path):
    closed = make_provider({"dbPath": str(path)}).close()
    if inspect.iscoroutine(closed):
        asyncio.run(closed)
    return inspect.iscoroutine(closed)


def makes_a_folder(make_provider, path):
    with opened(make_provider, path):
        return path.is_dir()


def shares_its_registry(make_provider, path):
    with opened(make_provider, path) as one, opened(make_provider, f"{path}-other") as other:
        return one.formats is other.formats


def refuses_an_empty_file(make_provider, path):
    path.touch()
    try:
        with opened(make_provider, path):
            return False
    except StoreError:
        return True


TRAITS = {
    "uses_camel_case": has_camel_case_names,
    "awaits_everything": is_asynchronous,
    "keeps_files_in_a_folder": makes_a_folder,
    "shares_one_registry": shares_its_registry,
    "refuses_empty_file": refuses_an_empty_file,
}
