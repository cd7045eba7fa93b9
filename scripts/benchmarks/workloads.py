"""The environments and settings that several benchmarks use."""

from support.strategies import CLASSIC

CARTPOLE = "CartPole-v1"
PENDULUM = "Pendulum-v1"
LANDER = "LunarLander-v3"
LANDER_INPUTS = 8
LANDER_OUTPUTS = 4
LANDER_THRESHOLD = 200

# Every genome plays two episodes and no more, so that thousands of generations pass quickly.
ONE_ROUND = CLASSIC | {"race": {"schedule": [[1, 2]], "max_effort": 1}}
