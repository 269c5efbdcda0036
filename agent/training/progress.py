"""A run's counters, which are stored in its checkpoints."""

from dataclasses import dataclass, field
from statistics import fmean

from maskpong.agent.training.settings import Settings

RECENT_EPISODES = 20


@dataclass
class Progress:
    steps: int = 0
    episodes: int = 0
    seconds: float = 0.0
    recent_scores: list[float] = field(default_factory=list)
    best_score: float | None = None
    """The highest mean of a full window of episodes."""
    initial_model: str | None = None
    """The checksum of --init-model."""
    setting_changes: list[dict[str, object]] = field(default_factory=list)
    """What each resume changed, and its `step`."""
    confirmation: tuple[float, float] | None = None
    """The mean gap and its 95% margin, if fresh matches confirmed the current weights."""

    def add(self, steps: int, scores: list[float]) -> None:
        self.steps += steps
        self.confirmation = None
        self.episodes += len(scores)
        self.recent_scores = (self.recent_scores + scores)[-RECENT_EPISODES:]

    @property
    def score(self) -> float | None:
        return fmean(self.recent_scores) if self.recent_scores else None

    @property
    def full_window_score(self) -> float | None:
        return self.score if len(self.recent_scores) == RECENT_EPISODES else None

    def is_done(self, settings: Settings) -> bool:
        score = self.full_window_score
        if settings.confirms_stop_score:
            score = self.confirmation[0] - self.confirmation[1] if self.confirmation else None
        return self.steps >= settings.steps or (score is not None and score >= settings.stop_score)
