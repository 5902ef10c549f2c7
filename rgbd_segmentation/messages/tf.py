"""The tf tree over time, by tf2's rules and without ROS. All times are nanoseconds."""

import math
import threading
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from ..core.transforms import matrix_of
from ..errors import Error
from .wire import stamp_of

_HISTORY = 15_000_000_000  # longer than a bag's images wait for their partners
_JUMP = 1_000_000_000  # a smaller step back is a message out of order
_NORM_TOLERANCE = 0.01  # tf2's
_STAMP = attrgetter("stamp")


class TransformError(Error):
    """tf cannot answer. `lag` is the seconds by which a link is behind, or infinite if the
    stamp is before its history, so that no later message can help."""

    def __init__(self, cause: str, lag: float = 0.0) -> None:
        super().__init__(cause)
        self.lag = lag


class _Sample(NamedTuple):
    stamp: int
    parent: str
    translation: tuple[float, ...]
    rotation: tuple[float, ...]


@dataclass
class _Link:
    """One frame's poses in its parent, oldest first. It always has one."""

    static: bool
    samples: list[_Sample] = field(default_factory=list)

    def index(self, stamp: int) -> int:
        """Of the sample that holds at `stamp`, or of the nearest one."""
        after = bisect_right(self.samples, stamp, key=_STAMP) if stamp else len(self.samples)
        return max(after - 1, 0)


class TransformBuffer:
    """As in tf2, a stamp of 0 means the latest, and nothing is extrapolated."""

    def __init__(self) -> None:
        self._links: dict[str, _Link] = {}
        self._invalid: set[str] = set()
        self._lock = threading.RLock()

    def add(self, message: Any, *, static: bool) -> None:
        """Takes a TFMessage. Invalid transforms are left out."""
        for entry in message.transforms:
            child, parent = map(plain_name, (entry.child_frame_id, entry.header.frame_id))
            at, turn = entry.transform.translation, entry.transform.rotation
            translation, rotation = (at.x, at.y, at.z), (turn.x, turn.y, turn.z, turn.w)
            is_rigid = abs(math.sumprod(rotation, rotation) - 1) < _NORM_TOLERANCE
            with self._lock:
                if is_rigid and math.isfinite(sum(translation)) and "" != child != parent != "":
                    sample = _Sample(stamp_of(entry), parent, translation, rotation)
                    self._insert(child, sample, static)
                else:
                    self._invalid.add(child)

    def rewind(self, stamp: int) -> None:
        """Time has jumped back to `stamp`: forgets the moving links that have not followed yet."""
        with self._lock:
            self._links = {
                child: link
                for child, link in self._links.items()
                if link.static or link.samples[-1].stamp <= stamp + _JUMP
            }

    def ancestors(self, frame: str, stamp: int = 0) -> list[str]:
        """`frame`, its parent, and so on to the root."""
        chain = [plain_name(frame)]
        with self._lock:
            while link := self._links.get(chain[-1]):
                if (parent := link.samples[link.index(stamp)].parent) in chain:
                    raise TransformError(f"tf has a loop through '{parent}'")
                chain.append(parent)
        return chain

    def lookup(self, target: str, source: str, stamp: int) -> np.ndarray:
        """4x4, from `source` to `target`."""
        with self._lock:
            chains = self.ancestors(target, stamp), self.ancestors(source, stamp)
            if chains[0][-1] != chains[1][-1]:
                raise TransformError(self._why_apart(*chains))
            down, up = np.eye(4), np.eye(4)
            for child in (frame for frame in chains[0] if frame not in chains[1]):
                down = self._pose(child, stamp) @ down
            for child in (frame for frame in chains[1] if frame not in chains[0]):
                up = self._pose(child, stamp) @ up
        return np.linalg.solve(down, up)

    def _insert(self, child: str, sample: _Sample, static: bool) -> None:
        link = self._links.get(child)
        if not link or static or link.static or sample.stamp < link.samples[-1].stamp - _JUMP:
            link = self._links[child] = _Link(static)
        samples = link.samples
        first, after = (
            cut(samples, sample.stamp, key=_STAMP) for cut in (bisect_left, bisect_right)
        )
        samples[first:after] = [sample]
        del samples[: bisect_left(samples, samples[-1].stamp - _HISTORY, key=_STAMP)]

    def _pose(self, child: str, stamp: int) -> np.ndarray:
        link = self._links[child]
        index = link.index(stamp)
        before, after = link.samples[index], link.samples[min(index + 1, len(link.samples) - 1)]
        if link.static or stamp in (0, before.stamp):
            return matrix_of(before.translation, before.rotation)
        if not before.stamp < stamp < after.stamp:
            early, gap = stamp < before.stamp, abs(stamp - before.stamp) / 1e9
            raise TransformError(
                f"the link from '{before.parent}' to '{child}' "
                + (f"starts {gap:.3f} s after" if early else f"ends {gap:.3f} s before")
                + " the image's stamp",
                math.inf if early else gap,
            )
        if before.parent != after.parent:
            return matrix_of(before.translation, before.rotation)
        share = (stamp - before.stamp) / (after.stamp - before.stamp)
        translation = _blend(before.translation, after.translation, 1 - share, share)
        return matrix_of(translation, _slerp(before.rotation, after.rotation, share))

    def _why_apart(self, target: list[str], source: list[str]) -> str:
        known = {*self._links, *(link.samples[-1].parent for link in self._links.values())}
        roots = target[-1], source[-1]
        if invalid := [root for root in roots if root in self._invalid]:
            cause = f"the transform of '{invalid[0]}' is invalid: is its quaternion normalised?"
        elif unknown := [f"'{root}'" for root in roots if root not in known]:
            cause = f"it knows no frame {' or '.join(unknown)}"
        else:
            cause = f"nothing links '{roots[0]}' and '{roots[1]}'"
        return f"tf does not lead from '{source[0]}' to '{target[0]}': {cause}"


def plain_name(frame: str) -> str:
    """ROS 1's frame ids may start with a slash."""
    return frame.removeprefix("/")


def _blend(
    first: tuple[float, ...], second: tuple[float, ...], *weights: float
) -> tuple[float, ...]:
    return tuple(math.sumprod(pair, weights) for pair in zip(first, second, strict=True))


def _slerp(first: tuple[float, ...], second: tuple[float, ...], share: float) -> tuple[float, ...]:
    """The shorter way round, not normalised. SciPy's takes twenty times as long."""
    cosine = math.sumprod(first, second) / (math.hypot(*first) * math.hypot(*second))
    angle = max(math.acos(min(abs(cosine), 1)), 1e-9)
    weights = math.sin((1 - share) * angle), math.copysign(math.sin(share * angle), cosine)
    return _blend(first, second, *weights)
