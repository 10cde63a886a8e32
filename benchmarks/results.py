"""What a race measured, and the ratios that follow from it."""

import statistics
from dataclasses import dataclass, field

from engines import OURS, PEERS


@dataclass
class Result:
    """One workload's figures, by engine. An engine with a wrong answer has only an error."""

    workload: str
    num_kernels: int | None = None
    errors: dict[str, float] = field(default_factory=dict)
    compile_seconds: dict[str, float] = field(default_factory=dict)
    round_seconds: dict[str, list[float]] = field(default_factory=dict)

    def is_wrong(self, engine: str) -> bool:
        return engine in self.errors and engine not in self.round_seconds

    def seconds(self, engine: str) -> float | None:
        rounds = self.round_seconds.get(engine)
        return statistics.median(rounds) if rounds else None

    def fastest_peer_seconds(self) -> float | None:
        return min(filter(None, map(self.seconds, PEERS)), default=None)

    def score(self) -> float | None:
        """The fastest peer's time over ours."""
        return _ratio(self.fastest_peer_seconds(), self.seconds(OURS))

    def share_of(self, limit: str) -> float | None:
        return _ratio(self.seconds(limit), self.seconds(OURS))

    def compile_speedup(self, peer: str) -> float | None:
        return _ratio(self.compile_seconds.get(peer), self.compile_seconds.get(OURS))


def _ratio(numerator: float | None, denominator: float | None) -> float | None:
    return None if numerator is None or denominator is None else numerator / denominator
