"""Finds a driver's topics, which its version and its launch file put in different places."""

import time
from collections.abc import Callable, Collection, Mapping
from pathlib import PurePosixPath
from typing import Any

ROLES = ("color", "depth", "info", "depth_info")
_GRACE = 2.0  # seconds for a driver inside the node's namespace to be discovered first

type Topics = tuple[str, ...]  # absolute, one for each role


class TopicSearch:
    """Keeps `topics` on the best place where the driver of a row of cameras.yaml publishes.

    `given` has each role's topic after remapping. It stands for roles that are `fixed`, or not in
    the row.
    """

    def __init__(
        self,
        camera: dict[str, Any],
        namespace: str,
        given: Mapping[str, str],
        fixed: Collection[str],
    ) -> None:
        home, prefix = PurePosixPath(namespace), PurePosixPath(camera.get("namespace", ""))
        own = {role: name for role, name in camera.get("topics", {}).items() if role not in fixed}

        def under(place: PurePosixPath) -> list[Topics]:
            return [
                tuple(
                    str(place / PurePosixPath(names[role]).relative_to(prefix))
                    if role in own
                    else given[role]
                    for role in ROLES
                )
                for names in (own, own | camera.get("older_topics", {}))
            ]

        # Launched in the node's namespace, a driver drops the first parts of its usual one.
        inside = [home.joinpath(*prefix.parts[drop:]) for drop in range(len(prefix.parts) + 1)]
        outside = [parent / prefix for parent in home.parents if prefix.parts]
        self._inside = [topics for place in inside for topics in under(place)]
        self._all = self._inside + [topics for place in outside for topics in under(place)]
        self.topics = self._inside[0]
        self._published, self._start = 0, time.monotonic()

    def update(self, is_published: Callable[[int, str], bool]) -> bool:
        """Returns whether `topics` changed. A camera that stops is not given up for a worse one."""
        places = self._all if time.monotonic() - self._start > _GRACE else self._inside
        counts = {
            topics: sum(is_published(side, topic) for side, topic in enumerate(topics[:2]))
            for topics in dict.fromkeys(places)
        }
        counts[self.topics] = max(counts[self.topics], self._published)
        before, self.topics = self.topics, max(counts, key=counts.__getitem__)
        self._published = counts[self.topics]
        return self.topics != before
