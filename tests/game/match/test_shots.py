"""Shot metrics (dodges, reversals and placement), on scripted paddles."""

from itertools import cycle, islice

import pytest

from maskpong.adjusters.protocol import Shot
from maskpong.game.emulator.cartridge import NOOP, Move
from maskpong.game.match.loop import Match
from maskpong.game.reporting.summary import Placement


class PerfectPlayer:
    def move(self, view):
        return view.ball[1] if view.ball else view.paddle


def steer_toward(match, row):
    distance = row - match.console.right_dial
    return Move("LEFT" if distance > 0 else "RIGHT", min(abs(distance) / 6, 1))


@pytest.mark.parametrize(("departure_frames", "dodged"), [(10, True), (1000, False)])
def test_a_miss_is_a_dodge_only_if_the_paddle_had_the_ball_covered(
    console, departure_frames, dodged
):
    match = Match(console, PerfectPlayer(), 0, points_to_win=1)
    while not match.finished:
        frames_away, row = match.trajectory.predict_landing() or (None, match.console.right_dial)
        if frames_away is not None and frames_away < departure_frames:
            row += 40 if row < 114 else -40
        match.play_frame(steer_toward(match, row))
    (shot,) = match.shots.agent_shots
    assert (shot.missed, shot.dodged, shot.horizontal_speed) == (True, dodged, 1)
    assert shot.offset_px == match.points[0].miss_px > 10
    assert not any(shot.missed for shot in match.shots.opponent_shots)


def test_every_hit_and_point_ends_one_shot(console):
    match = Match(console, PerfectPlayer(), 0, points_to_win=3)
    while not match.finished:
        match.play_frame(
            steer_toward(match, match.console.ball[1] + 3)
            if match.hits < 5 and match.console.ball
            else NOOP
        )
    shots = [*match.shots.agent_shots, *match.shots.opponent_shots]
    assert sum(not shot.missed for shot in shots) == sum(point.hits for point in match.points) > 5
    assert (
        sum(shot.missed for shot in shots)
        == sum(shot.is_serve for shot in shots)
        == len(match.points)
    )


@pytest.mark.parametrize(("strength", "expected"), [(0.3, 5), (0.01, 0)])
def test_reversals_exclude_small_movements(console, strength, expected):
    match = Match(console, PerfectPlayer(), 0)
    for action in islice(cycle(["LEFT", "RIGHT"]), 6):
        for _ in range(4):
            match.step(Move(action, strength))
    assert match.get_outcome().reversal_count == expected


def test_placement_ranks_shots_within_each_speed():
    placement = Placement()
    for speed, travels, missed_travels in ((1, (0, 10, 20), {20}), (3, (60, 70, 80), {60, 80})):
        for travel_px in travels:
            placement.add(Shot(False, speed, 0, travel_px, 0, travel_px in missed_travels, False))
    assert placement.format_ratio() == "2.0x (2/1)"
