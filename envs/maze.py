"""A robot in a maze like the hard one of Lehman and Stanley (2011). The goal scores 300.

The score is 300 less the last distance from the goal, and the way there first leads away from it.

neatgym train envs/maze.py
"""

import math

import gymnasium as gym
import numpy as np
from PIL import Image, ImageDraw

WALLS = (
    (41, 5, 3, 8),
    (3, 8, 4, 49),
    (4, 49, 57, 53),
    (4, 49, 7, 202),
    (7, 202, 195, 198),
    (195, 198, 186, 8),
    (186, 8, 39, 5),
    (56, 54, 56, 157),
    (57, 106, 158, 162),
    (77, 201, 108, 164),
    (6, 80, 33, 121),
    (192, 146, 87, 91),
    (56, 55, 133, 30),
)
START = 36.0, 184.0
GOAL = 31.0, 20.0
GOAL_RADIUS = 5.0
ROBOT_RADIUS = 8.0
RAYS = (-90, -45, 0, 45, 90, 180)  # degrees from the heading
RAY_LENGTH = 100.0
TOP_SPEED = 3.0  # a step, and in degrees a step for turning
STEPS = 400


def free_way(x, y, degrees):
    """How far a ray gets before it meets a wall."""
    dx = math.cos(math.radians(degrees))
    dy = math.sin(math.radians(degrees))
    nearest = RAY_LENGTH
    for x1, y1, x2, y2 in WALLS:
        across = dx * (y2 - y1) - dy * (x2 - x1)
        if across != 0:
            along_ray = ((x1 - x) * (y2 - y1) - (y1 - y) * (x2 - x1)) / across
            along_wall = ((x1 - x) * dy - (y1 - y) * dx) / across
            if 0 <= along_wall <= 1 and 0 <= along_ray < nearest:
                nearest = along_ray
    return nearest


def touches_wall(x, y):
    for x1, y1, x2, y2 in WALLS:
        share = ((x - x1) * (x2 - x1) + (y - y1) * (y2 - y1)) / ((x2 - x1) ** 2 + (y2 - y1) ** 2)
        share = min(max(share, 0.0), 1.0)
        gap_x = x1 + share * (x2 - x1) - x
        gap_y = y1 + share * (y2 - y1) - y
        if gap_x * gap_x + gap_y * gap_y < ROBOT_RADIUS**2:
            return True
    return False


class Maze(gym.Env):
    """It sees six distances to walls, and in which quarter the goal lies, but not where it is."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 30}
    observation_space = gym.spaces.Box(0, 1, (10,), np.float32)
    action_space = gym.spaces.Box(-0.5, 0.5, (2,), np.float32)  # changes of turning and of speed

    def __init__(self, render_mode=None):
        self.render_mode = render_mode

    def observe(self):
        observation = np.zeros(10, np.float32)
        for index, degrees in enumerate(RAYS):
            observation[index] = free_way(self.x, self.y, self.heading + degrees) / RAY_LENGTH
        bearing = math.degrees(math.atan2(GOAL[1] - self.y, GOAL[0] - self.x)) - self.heading
        observation[6 + int((bearing + 45) // 90) % 4] = 1
        return observation

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.y = START
        self.heading = 0.0
        self.speed = 0.0
        self.turning = 0.0
        self.steps = 0
        return self.observe(), {"xy": START}

    def step(self, action):
        self.turning = min(max(self.turning + float(action[0]), -TOP_SPEED), TOP_SPEED)
        self.speed = min(max(self.speed + float(action[1]), -TOP_SPEED), TOP_SPEED)
        x = self.x + self.speed * math.cos(math.radians(self.heading))
        y = self.y + self.speed * math.sin(math.radians(self.heading))
        self.heading += self.turning
        if not touches_wall(x, y):
            self.x = x
            self.y = y
        self.steps += 1
        distance = math.hypot(GOAL[0] - self.x, GOAL[1] - self.y)
        has_arrived = distance < GOAL_RADIUS
        is_late = self.steps >= STEPS
        reward = 300.0 if has_arrived else (300 - distance) * is_late
        return self.observe(), reward, has_arrived, is_late, {"xy": (self.x, self.y)}

    def render(self):
        scale = 3
        image = Image.new("RGB", (200 * scale, 208 * scale), "white")
        pen = ImageDraw.Draw(image)
        for wall in WALLS:
            pen.line([scale * number for number in wall], "#333333", 3)
        pen.circle((scale * GOAL[0], scale * GOAL[1]), scale * GOAL_RADIUS, "#009e73")
        pen.circle((scale * self.x, scale * self.y), scale * ROBOT_RADIUS, "#0072b2")
        return np.asarray(image)


gym.register("Maze-v0", Maze, reward_threshold=300)
