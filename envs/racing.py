"""A racing car on a new circuit in each episode. The score is the distance covered, in metres.

neatgym train envs/racing.py
"""

import gymnasium as gym
import numpy as np
from PIL import Image, ImageDraw

TIME_STEP = 0.1  # s
HALF_WIDTH = 7.0  # of the road, in m
TOP_SPEED = 30.0  # m/s
GRIP = 14.0  # the most that the tyres hold in a bend, in m/s²
N_POINTS = 120  # along the middle of the road
LOOK_AHEAD = (2, 5, 9)  # the points that the driver sees, counted from the nearest


def random_circuit(rng):
    """A ring with a few waves in it, as (N_POINTS, 2)."""
    angles = np.linspace(0, 2 * np.pi, N_POINTS, endpoint=False)
    radii = 70 + sum(
        rng.uniform(4, 10) * np.sin(n * angles + rng.uniform(0, 2 * np.pi)) for n in (2, 3, 5)
    )
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])


class Car:
    def __init__(self, position, heading):
        self.position = position
        self.heading = heading
        self.speed = 0.0

    def drive(self, steering, throttle):
        """Too fast for a bend, the car runs wide."""
        push = 8 * throttle if throttle > 0 else 16 * throttle
        self.speed = np.clip(self.speed + push * TIME_STEP, 0, TOP_SPEED)
        most = GRIP / max(self.speed, 1.0)
        self.heading += np.clip(0.15 * steering * self.speed, -most, most) * TIME_STEP
        self.position += self.speed * TIME_STEP * self.axes()[0]

    def axes(self):
        """The unit vectors forwards and to the left, as rows."""
        cos, sin = np.cos(self.heading), np.sin(self.heading)
        return np.array([[cos, sin], [-sin, cos]])


class Racing(gym.Env):
    """The agent steers and accelerates. It sees its speed and three points of the road ahead."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 20}
    observation_names = ["speed", "near x", "near y", "middle x", "middle y", "far x", "far y"]
    action_names = ["steering", "throttle"]

    def __init__(self, render_mode=None):
        self.render_mode = render_mode
        self.observation_space = gym.spaces.Box(-4, 4, (1 + 2 * len(LOOK_AHEAD),), np.float32)
        self.action_space = gym.spaces.Box(-1, 1, (2,), np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.road = random_circuit(self.np_random)
        dx, dy = self.road[1] - self.road[0]
        self.car = Car(self.road[0].copy(), np.arctan2(dy, dx))
        self.passed = 0
        return self._observe(), {}

    def step(self, action):
        steering, throttle = np.clip(action, -1, 1)
        self.car.drive(float(steering), float(throttle))
        reward = 0.0
        while self._distance_to(1) < self._distance_to(0):
            reward += np.linalg.norm(self._point(1) - self._point(0))
            self.passed += 1
        off_road = self._distance_to(0) > HALF_WIDTH
        return self._observe(), float(reward), bool(off_road), False, {}

    def _point(self, ahead):
        return self.road[(self.passed + ahead) % N_POINTS]

    def _distance_to(self, ahead):
        return np.linalg.norm(self._point(ahead) - self.car.position)

    def _observe(self):
        axes = self.car.axes()
        seen = [axes @ (self._point(ahead) - self.car.position) / 30 for ahead in LOOK_AHEAD]
        return np.concatenate([[self.car.speed / TOP_SPEED], *seen], dtype=np.float32)

    def render(self):
        def pixels(points):
            return [(420 + 4 * x, 420 - 4 * y) for x, y in points]

        image = Image.new("RGB", (840, 840), "#6fa85a")
        draw = ImageDraw.Draw(image)
        middle = pixels([*self.road, self.road[0]])
        for colour, radius in (("white", 4 * HALF_WIDTH + 3), ("#4a4d55", 4 * HALF_WIDTH)):
            draw.line(middle, colour, int(2 * radius))
            for point in middle:
                draw.circle(point, radius - 1, colour)
        for point in pixels(self._point(ahead) for ahead in LOOK_AHEAD):
            draw.circle(point, 4, "#f0e442")
        outline = np.array([[4, 0], [2.5, 1.8], [-3.5, 1.8], [-3.5, -1.8], [2.5, -1.8]])
        draw.polygon(pixels(self.car.position + outline @ self.car.axes()), "#ff5a36")
        return np.asarray(image.reduce(2))


gym.register("Racing-v0", Racing, max_episode_steps=300, reward_threshold=700)
