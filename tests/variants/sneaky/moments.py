"""Plain faults that stay hidden until some moment in a store's life."""

from tests.variants.faulty import approval, audit, budgets, entries, matching, queries, writes
from tests.variants.hints import calls_to, largest_batch, no_hint
from tests.variants.kit import SNEAKY, Sneaky, enter, factory, name_of

FAULTS = (
    approval.NeverAsks,
    approval.WritesWhenCancelled,
    audit.LeavesNoRow,
    audit.LeavesNoDeniedRow,
    budgets.AllowsOneUnitTooMany,
    entries.KeepsFirstSession,
    matching.HeedsLetterCase,
    matching.ReachesOtherAgents,
    matching.TakesFirstHit,
    queries.RecallsFirstHitOnly,
    writes.DropsTagsOnReplace,
)


def given(args):
    return args[0] if args and isinstance(args[0], dict) else {}


def after(event, times=1):
    return lambda store, op, args: store.past[event] >= times


def with_three_owners(store, op, args):
    return len({entry["agentKey"] for entry in store.list_entries()}) >= 3


def in_agent_workspace(store, op, args):
    return (given(args).get("track", "agent"), given(args).get("scope", "workspace")) == (
        "agent",
        "workspace",
    )


MOMENTS = {
    "after_a_denial": after("WRITE_DENIED"),
    "after_a_full_layer": after("BUDGET_EXCEEDED"),
    "after_a_miss": after("ENTRY_NOT_FOUND"),
    "after_bad_input": after("INVALID_INPUT"),
    "after_a_replace": after("replace"),
    "after_a_consolidate": after("consolidate"),
    "after_a_query": after("query"),
    "after_an_import": after("import_envelope"),
    "after_twenty_writes": lambda store, op, args: store.past["add"] + store.past["replace"] >= 20,
    "after_a_reopen": lambda store, op, args: store.reopened,
    "past_100_entries": lambda store, op, args: (
        store.database.run("SELECT count(*) FROM entries")[0][0] > 100
    ),
    "with_three_owners": with_three_owners,
    "in_agent_workspace": in_agent_workspace,
}
HINTS = {
    "after_an_import": calls_to("importEnvelope"),
    "after_a_reopen": calls_to("reopen"),
    "past_100_entries": largest_batch,
}

# Every pair would take too long to test, so each moment takes every third fault.
for position, (moment, when) in enumerate(MOMENTS.items()):
    for fault in FAULTS[position % 3 :: 3]:
        enter(SNEAKY, f"{name_of(fault)}_{moment}", Sneaky(factory(fault, when), HINTS.get(moment, no_hint)))
