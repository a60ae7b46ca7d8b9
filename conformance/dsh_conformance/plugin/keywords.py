"""Lets `-k` select the cases of a clause."""

import re

from dsh_conformance.suite import Part


def clause_keywords(expression: str, part: Part) -> set[str]:
    """The words of a `-k` expression that name one of the part's clauses, such as `budget.hard` or `budget.`.

    Pytest matches any piece of a keyword. If every clause were one, `-k "not seed"` would lose the cases of
    `seed.batch`, so only words with a dot count.
    """
    words = (word.lower() for word in re.split(r"[\s()]+", expression) if "." in word)
    return {word for word in words if any(clause.startswith(word) for clause in part.clauses)}
