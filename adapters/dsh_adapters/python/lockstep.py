"""Makes threads advance side by side, so that a race between them shows on nearly every try.

Left alone, a thread keeps the GIL for milliseconds, which is long enough for a whole write. Here each thread
waits for the others whenever it enters a function or returns from a built-in one. Python itself may switch
threads at those points, so no order arises that a real program could not meet.
"""

import sys
import threading
import time
from math import inf
from types import FrameType

_PATIENCE_SECONDS = 0.0005
"""How long to wait for a thread that is in the store. After that it counts as blocked, by a lock or I/O."""
_MOST_ROUNDS = 600
_MOST_SECONDS = 0.3
"""A busy thread elsewhere in the process makes each round take as long as several turns at the GIL."""
_LOCKS = (type(threading.Lock()), type(threading.RLock()))


class Lockstep:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._round = 0
        self._deadline = inf
        self._members: set[object] = set()
        self._expected: set[object] = set()
        """The members that are not known to be blocked."""
        self._arrived: set[object] = set()
        self._waking: set[object] = set()
        """The members that only lack a CPU. They are waited for however busy the machine is."""

    def expect(self, member: object) -> None:
        """Call this for every member before the first one joins."""
        with self._changed:
            for group in (self._members, self._expected, self._waking):
                group.add(member)

    def join(self, member: object) -> None:
        """Keep this thread in step until the member leaves."""

        def on_event(_frame: FrameType, event: str, function: object) -> None:
            is_over = self._round > _MOST_ROUNDS or time.monotonic() > self._deadline
            if is_over or member not in self._members or len(self._members) == 1:
                sys.setprofile(None)
                self.leave(member)
            elif event == "c_return" and _frees_a_lock(function):
                self._meet(member, everyone=True)
            elif event in ("call", "c_return") and self._expected != {member}:
                self._meet(member)

        if member not in self._members:
            return
        self._meet(member)
        self._deadline = min(self._deadline, time.monotonic() + _MOST_SECONDS)
        if sys.getprofile() is None:
            sys.setprofile(on_event)

    def leave(self, member: object) -> None:
        # This comes first, as it takes the thread out of step before it holds the lock.
        self._members.discard(member)
        with self._changed:
            self._expected.discard(member)
            self._waking.discard(member)
            self._changed.notify_all()

    def _meet(self, member: object, *, everyone: bool = False) -> None:
        with self._changed:
            self._waking.discard(member)
            self._expected |= self._members if everyone else {member}
            self._arrived.add(member)
            this_round = self._round
            while self._round == this_round:
                if self._arrived >= self._expected:
                    self._round += 1
                    self._waking, self._arrived = self._arrived, set()
                    self._changed.notify_all()
                elif not self._changed.wait(_PATIENCE_SECONDS) and self._round == this_round:
                    self._expected = self._arrived | self._waking
            self._waking.discard(member)


def _frees_a_lock(function: object) -> bool:
    """If so, a blocked thread gets its chance before this one can take the lock again."""
    lock = getattr(function, "__self__", None)
    if not isinstance(lock, _LOCKS) or getattr(function, "__name__", "") not in ("release", "__exit__"):
        return False
    return not getattr(lock, "_is_owned", bool)()
