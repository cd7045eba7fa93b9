"""Breakout: keep the ball in play with the paddle, and score a point for each brick.

neatgym train envs/breakout.py
"""

import math
from dataclasses import dataclass
from enum import IntEnum

import gymnasium as gym
import numpy as np
import pygame

WIDTH, HEIGHT = 320, 280
BALL_SPEED, PADDLE_SPEED = 7.0, 8
ROW_COLOURS = ["#d55e00", "#e69f00", "#009e73", "#56b4e9"]


class Move(IntEnum):
    LEFT = 0
    STAY = 1
    RIGHT = 2


@dataclass
class Ball:
    x: float
    y: float
    vx: float = 0.0
    vy: float = 0.0

    @property
    def rect(self):
        return pygame.Rect(self.x - 4, self.y - 4, 8, 8)

    def launch(self, angle):
        """Send it upwards, at this angle from the vertical."""
        self.vx = BALL_SPEED * math.sin(angle)
        self.vy = -BALL_SPEED * math.cos(angle)

    def move(self):
        self.x += self.vx
        self.y += self.vy
        if not 4 < self.x < WIDTH - 4:
            self.vx = math.copysign(self.vx, WIDTH / 2 - self.x)
        if self.y < 4:
            self.vy = abs(self.vy)


class Breakout(gym.Env):
    """The agent sees the paddle's place, and the ball's offset from it, height and velocity."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 50}

    def __init__(self, paddle_width=48, render_mode=None):
        self.paddle_width = paddle_width
        self.render_mode = render_mode
        self.observation_space = gym.spaces.Box(-2, 2, (5,), np.float32)
        self.action_space = gym.spaces.Discrete(len(Move))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.bricks = [
            pygame.Rect(40 * column + 1, 16 * row + 40, 38, 14)
            for row in range(len(ROW_COLOURS))
            for column in range(8)
        ]
        self.paddle = pygame.Rect(0, HEIGHT - 20, self.paddle_width, 8)
        self.paddle.centerx = WIDTH // 2
        self.ball = Ball(self.np_random.uniform(40, WIDTH - 40), HEIGHT - 40.0)
        self.ball.launch(self.np_random.uniform(-0.8, 0.8))
        return self._observe(), {}

    def step(self, action):
        if action == Move.LEFT:
            self.paddle.left = max(self.paddle.left - PADDLE_SPEED, 0)
        elif action == Move.RIGHT:
            self.paddle.right = min(self.paddle.right + PADDLE_SPEED, WIDTH)

        ball = self.ball
        ball.move()
        if ball.vy > 0 and ball.rect.colliderect(self.paddle):
            offset = (ball.x - self.paddle.centerx) / self.paddle.width
            ball.launch(2 * offset + self.np_random.normal(0, 0.05))

        reward = 0.0
        hit = ball.rect.collidelist(self.bricks)
        if hit >= 0:
            self.bricks.pop(hit)
            ball.vy = -ball.vy
            reward = 1.0
        terminated = ball.y > HEIGHT or not self.bricks
        return self._observe(), reward, terminated, False, {"bricks": len(self.bricks)}

    def _observe(self):
        ball, middle = self.ball, self.paddle.centerx
        places = [middle / WIDTH, (ball.x - middle) / WIDTH, ball.y / HEIGHT]
        return np.array([*places, ball.vx / BALL_SPEED, ball.vy / BALL_SPEED], np.float32)

    def render(self):
        screen = pygame.Surface((WIDTH, HEIGHT))
        screen.fill("#14161f")
        for brick in self.bricks:
            pygame.draw.rect(screen, ROW_COLOURS[(brick.top - 40) // 16], brick, border_radius=2)
        pygame.draw.rect(screen, "#d0d4e0", self.paddle, border_radius=4)
        pygame.draw.ellipse(screen, "white", self.ball.rect)
        return pygame.surfarray.array3d(screen).swapaxes(0, 1)


gym.register("Bricks-v0", Breakout, max_episode_steps=2500, reward_threshold=30)
