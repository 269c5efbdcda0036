"""One greedy episode of any model, as one snapshot for each step."""

from collections.abc import Iterator

from maskpong.adjusters.protocol import Adjuster, Adjustment
from maskpong.agent.envs.training import make_env
from maskpong.agent.inference.agent import Agent
from maskpong.agent.inference.context import MatchContext
from maskpong.agent.model.checkpoint import Checkpoint
from maskpong.game.emulator.console import Console
from maskpong.game.match.loop import Match
from maskpong.game.players.registry import make_opponent
from maskpong.game.rendering.figure import Snapshot


def generate_pong_snapshots(
    checkpoint: Checkpoint, adjuster: Adjuster, opponent: str, seed: int
) -> Iterator[tuple[Snapshot, Match]]:
    preprocessing = checkpoint.preprocessing
    match = Match(Console(), make_opponent(opponent, seed), seed, colour=preprocessing.needs_colour)
    agent, context = Agent(checkpoint), MatchContext(match, adjuster, preprocessing)
    while not match.finished:
        (decision,) = agent.decide([context])
        yield Snapshot(match.console.get_screen(), decision, match.steps), match
        match.step(decision.move)


def generate_arcade_snapshots(checkpoint: Checkpoint, seed: int) -> Iterator[Snapshot]:
    env = make_env(checkpoint.game, checkpoint.preprocessing, checkpoint.moves)
    agent, (observation, _) = Agent(checkpoint), env.reset(seed=seed)
    step, terminated = 0, False
    while not terminated:
        agent.observe([observation])
        (decision,) = agent.act([Adjustment()])
        yield Snapshot(env.get_screen(), decision, step)
        observation, _, terminated, _, info = env.step(decision.action)
        if info["new_life"]:
            agent.engine.reset_state(0)
        step += 1
