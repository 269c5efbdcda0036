"""What the `play` recipe teaches: a ranking of the mask's cells, and moves that use only lit ones.

The teacher reads the emulator's state, in training only. Its target row is a sum of one term for
each lit object, as the policy's output is a sum over cells. A teacher that played well through any
mask would train the network to copy the ball's position into the paddle's cells, and the threshold
would then change nothing. All functions are pure; `...` stands for any batch dimensions.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from maskpong.agent.model.architecture import GRID
from maskpong.game.emulator import court
from maskpong.game.match.loop import Match

# Ranks, in mask logits. A threshold lights the cells that are ranked at or above it.
_BACKGROUND_RANK = -4.0
_ATTACK_RING_RANK = 2.0
_OWN_PADDLE_RANK = 10.0
# The ball and its halo brighten as it approaches, so a higher threshold lights them later.
_HALO_RANKS = (3.0, 7.0)  # At the opponent's paddle, and at the agent's.
_BALL_RANKS = (6.5, 7.8)  # Above these it returns serves and little else: the dial's weak end.
_DEPARTING_HALO_RANK, _DEPARTING_BALL_RANK = -1.5, 6.5
_SERVE_HALO_RANKS, _SERVE_BALL_RANK = (6.8, 9.0), 9.0  # So that a weak agent returns serves.
_LOG_SCALE_OFFSET_PX = 6  # Ranks are linear in log(distance to the paddle + this).
_HALO_FALLOFF_PER_PX = 0.03
THRESHOLD_LOGIT_RANGE = (1.0, 8.0)

_CELL_PX = court.WIDTH // GRID
_EDGE_PX = 5  # A region's rank blends into its surroundings over this distance.
_BALL_RADIUS_PX, _HALO_RADIUS_PX, _ATTACK_RING_RADIUS_PX, _PADDLE_RADIUS_PX = 8, 24, 40, 14

_TRACKING_GAIN, _DEPARTING_TRACKING_GAIN = 0.8, 0.32
_COLLISION_DELAY = 0.8  # Frames from the ball's arrival at the paddle's face to the collision.
# Where the paddle's centre should be, below the ball's. Measured on the cartridge: a slow ball
# keeps moving into a paddle that waits ahead of it, so steep returns have a 5 px window on that
# side and a 2.5 px window on the other. The robot misses only steep returns.
_FLAT_AIM_PX, _ATTACK_AIM_PX, _LEVEL_BALL_ATTACK_AIM_PX = -0.6, 9.5, 5.0
_ATTACK_WALL_MARGINS_PX = (4, 14)  # The attack fades in over these distances from a wall.
_IDLE_TOLERANCE_PX, _TOLERANCE_PX_PER_FRAME, _FINAL_FRAME_COUNT = 10.0, 0.2, 14
_CLOSE_FRAME_COUNT = 24


class CourtState(NamedTuple):
    """Each field is [...]. Positions are centres, in px."""

    ball_column: Tensor
    ball_row: Tensor
    horizontal_speed: Tensor
    """Positive toward the agent; 0 while no ball is in play."""
    vertical_speed: Tensor
    is_serve: Tensor
    paddle_row: Tensor
    resting_row: Tensor
    """Where the agent's paddle would come to rest with no further move."""


def read_court_state(match: Match) -> tuple[float, ...]:
    """Return the fields of `CourtState`."""
    console = match.console
    ball = (0, 0, 0, 0) if console.ball is None else (*console.ball, *console.ball_velocity)
    return (*ball, match.hits == 0, console.right_row, console.right_dial)


class Regions(NamedTuple):
    """Each cell's membership, from 0 to 1: [..., GRID, GRID]."""

    ball: Tensor
    halo: Tensor
    """Includes the ball's cells."""
    attack_ring: Tensor
    """Includes the halo's cells. It is empty unless a ball approaches at the lowest speed."""
    own_paddle: Tensor
    ball_distance_px: Tensor


def compute_regions(state: CourtState) -> Regions:
    centres = (torch.arange(GRID, device=state.ball_row.device) + 0.5) * _CELL_PX
    ball_row = state.ball_row.clamp(court.TOP, court.BOTTOM)  # It can overlap a wall.
    row_distance = (centres + court.TOP - ball_row[..., None]).abs()[..., :, None]
    column_distance = (centres - state.ball_column[..., None]).abs()[..., None, :]
    in_play = (state.horizontal_speed != 0)[..., None, None]

    def compute_membership(distance: Tensor, radius: int) -> Tensor:
        return (1 - (distance - radius) / _EDGE_PX).clamp(0, 1)

    paddle_distance = (centres + court.TOP - state.paddle_row[..., None]).abs()[..., :, None]
    in_paddle_column = (centres - court.RIGHT_COLUMN).abs() < _CELL_PX / 2
    is_slow = (state.horizontal_speed == 1)[..., None, None]
    square_distance = torch.maximum(row_distance, column_distance)
    return Regions(
        ball=compute_membership(square_distance, _BALL_RADIUS_PX) * in_play,
        halo=compute_membership(square_distance, _HALO_RADIUS_PX) * in_play,
        attack_ring=compute_membership(square_distance, _ATTACK_RING_RADIUS_PX) * is_slow,
        own_paddle=compute_membership(paddle_distance, _PADDLE_RADIUS_PX) * in_paddle_column,
        ball_distance_px=torch.hypot(row_distance, column_distance),
    )


def compute_ranking(state: CourtState, regions: Regions) -> Tensor:
    """Return the policy mask's target logits: [..., GRID, GRID]."""
    distance = (court.RIGHT_FACE - state.ball_column).clamp(min=0)
    full_distance = math.log1p((court.RIGHT_FACE - court.LEFT_FACE) / _LOG_SCALE_OFFSET_PX)
    proximity = 1 - (distance / _LOG_SCALE_OFFSET_PX).log1p() / full_distance

    def interpolate(ranks: tuple[float, float]) -> Tensor:
        return ranks[0] + proximity * (ranks[1] - ranks[0])

    def select_rank(serve: Tensor | float, shot: Tensor, departing: float) -> Tensor:
        approaching = torch.where(state.is_serve > 0, serve, shot)
        return torch.where(state.horizontal_speed > 0, approaching, departing)[..., None, None]

    halo_rank = select_rank(
        interpolate(_SERVE_HALO_RANKS), interpolate(_HALO_RANKS), _DEPARTING_HALO_RANK
    ) - _HALO_FALLOFF_PER_PX * (regions.ball_distance_px - _CELL_PX)
    ball_rank = select_rank(_SERVE_BALL_RANK, interpolate(_BALL_RANKS), _DEPARTING_BALL_RANK)
    ranking = _BACKGROUND_RANK + regions.attack_ring * (_ATTACK_RING_RANK - _BACKGROUND_RANK)
    ranking = ranking + regions.halo * (halo_rank - ranking)
    ranking = ranking + regions.ball * (ball_rank - ranking)
    paddle_ranking = _BACKGROUND_RANK + regions.own_paddle * (_OWN_PADDLE_RANK - _BACKGROUND_RANK)
    return torch.maximum(ranking, paddle_ranking)


def compute_weights(state: CourtState) -> Tensor:
    """Return each step's weight in the steering loss, which is highest just before a return."""
    is_close = (state.horizontal_speed > 0) & (_compute_frames_away(state) < _CLOSE_FRAME_COUNT)
    return 0.4 + 0.4 * (state.horizontal_speed > 0) + 2.0 * is_close


def _compute_frames_away(state: CourtState) -> Tensor:
    distance = (court.RIGHT_FACE - state.ball_column).clamp(min=0)
    return distance / state.horizontal_speed.clamp(min=1)


def _compute_attack_aim(state: CourtState, unreflected_row: Tensor) -> Tensor:
    """Return an offset in the ball's direction at arrival, which is uncertain near a wall."""
    landing_row = court.reflect_off_walls(unreflected_row)
    direction = court.reflect_off_walls(unreflected_row + state.vertical_speed / 100) - landing_row
    wall_distance = torch.minimum(landing_row - court.HIGHEST_BALL, court.LOWEST_BALL - landing_row)
    near, far = _ATTACK_WALL_MARGINS_PX
    aim = _ATTACK_AIM_PX * direction.sign() * ((wall_distance - near) / (far - near)).clamp(0, 1)
    return torch.where(state.vertical_speed == 0, _LEVEL_BALL_ATTACK_AIM_PX, aim)


def compute_steering(state: CourtState, regions: Regions, masks: Tensor) -> Tensor:
    """Return the paddle's target displacement and its tolerance, in px, through each mask.

    With the ball lit, the target loosely follows the ball's row. It moves from there to the
    landing row by the lit share of the halo, and to an angled return by that of the attack ring.

    masks: [mask_count, ..., GRID, GRID]. Returns [mask_count, ..., 2].
    """

    def compute_lit_share(weights: Tensor) -> Tensor:
        return (masks * weights).sum((-2, -1)) / (weights.sum((-2, -1)) + 1e-9)

    off_paddle = regions.own_paddle == 0
    ball_share = compute_lit_share(regions.ball == 1)
    # In a corner every halo cell overlaps the ball or the paddle, so weight them continuously.
    halo_share = compute_lit_share((regions.halo == 1) * (1 - regions.ball) ** 4 * off_paddle)
    ring_share = compute_lit_share((regions.attack_ring == 1) & (regions.halo == 0) & off_paddle)

    approaching = state.horizontal_speed > 0
    frames_away = _compute_frames_away(state)
    unreflected_row = state.ball_row + state.vertical_speed * (frames_away + _COLLISION_DELAY)
    landing_row = court.reflect_off_walls(unreflected_row)
    gain = torch.where(approaching, _TRACKING_GAIN, _DEPARTING_TRACKING_GAIN)
    tracking = gain * (state.ball_row - court.MIDDLE)
    correction = (landing_row + _FLAT_AIM_PX - court.MIDDLE - tracking) * approaching
    attack = _compute_attack_aim(state, unreflected_row)
    target_row = (
        court.MIDDLE + ball_share * tracking + halo_share * correction + ring_share * attack
    )
    # While the ball is far away an error can be corrected later, so the paddle needn't move.
    tolerance = _TOLERANCE_PX_PER_FRAME * (frames_away - _FINAL_FRAME_COUNT)
    reduction = (_IDLE_TOLERANCE_PX - tolerance.clamp(0, _IDLE_TOLERANCE_PX)) * approaching
    return torch.stack(
        [target_row - state.resting_row, _IDLE_TOLERANCE_PX - ball_share * reduction], -1
    )
