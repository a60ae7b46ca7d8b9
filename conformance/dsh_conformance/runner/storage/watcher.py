"""Steps a store through a call, and copies its files at each change. A kill there would leave just that."""

import time
from collections.abc import Callable
from typing import NamedTuple

from dsh_adapters.base import AdapterError, Control
from dsh_conformance.runner.link import Link
from dsh_conformance.runner.storage.files import Image, StoreFiles, Survey
from dsh_conformance.vocabulary import Reply, WireCall

# A store stops by itself at each change but those to mapped memory. It is also stopped after these pauses.
_FIRST_PAUSE = 0.0003
_LONGEST_PAUSE = 0.01
_MOST_BYTES = 2**27
_SHARE_OF_TIME_LIMIT = 0.25


class Watched(NamedTuple):
    reply: Reply
    start: Image | None
    images: list[Image]
    """Each differs from the one before it."""
    answered: Image | None
    """The files once the reply had come."""


def control_of(link: Link) -> Control:
    control = link.adapter.control()
    if control is None:
        raise AdapterError("this case needs a store whose processes the suite can freeze")
    return control


class Watcher:
    """Call `release` before any other call is sent, or the store would stop with nobody to wake it."""

    def __init__(self, link: Link, store: str, files: StoreFiles) -> None:
        self._link, self._store, self._files = link, store, files
        self._control: Control | None = None
        self._last: Image | None = None
        self._room = _MOST_BYTES

    def watch(
        self,
        call: WireCall,
        is_wanted: Callable[[Survey], bool] = lambda _: True,
        on_delay: Callable[[], object] = lambda: None,
    ) -> Watched:
        """Make the call. If it takes long, `on_delay` is called and the store is left to finish it."""
        if self._control is None:
            self._control = control_of(self._link)
            self._look(self._control, is_wanted)
        control, start, images = self._control, self._last, []
        deadline = time.monotonic() + _SHARE_OF_TIME_LIMIT * self._link.send([(self._store, [call])])
        pause, image, has_answered = _FIRST_PAUSE, None, False
        while not has_answered:
            if time.monotonic() > deadline:
                self.release()
                on_delay()
                break
            control.wait_for_stop(pause)
            previous = self._last
            image, has_answered = self._look(control, is_wanted)
            if image and image is not previous:
                images.append(image)
            pause = min(1.5 * pause, _LONGEST_PAUSE) if self._last is previous else _FIRST_PAUSE
        [[reply]] = self._link.receive()
        return Watched(reply, start, images, image if has_answered else None)

    def release(self) -> None:
        if control := self._control:
            self._control = None
            with control.frozen():
                control.stop_at_changes(())

    def _look(self, control: Control, is_wanted: Callable[[Survey], bool]) -> tuple[Image | None, bool]:
        """The files, and whether the reply had come before they were copied."""
        with control.frozen() as is_frozen:
            has_answered = control.has_answered()
            survey = self._files.survey()
            control.stop_at_changes(self._files.folders(survey))
            image = self._files.copy(survey) if is_wanted(survey) and is_frozen and self._room > 0 else None
            if image and self._last and image.items == self._last.items:
                return self._last, has_answered
            if image and self._files.is_still(image):
                self._last, self._room = image, self._room - image.size
                return image, has_answered
        return None, has_answered
