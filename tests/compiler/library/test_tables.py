"""Lookups in constant pandas tables, against pandas."""

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from agreement import agree, agree_env

RNG = np.random.default_rng(0)
PRICES = pd.DataFrame(
    {"open": RNG.uniform(9, 11, 30), "close": RNG.uniform(9, 11, 30), "volume": np.arange(30)},
    index=range(5, 35),
)
PRICES.loc[12, "open"] = np.nan
DATED = PRICES.assign(
    day=pd.date_range("2024-02-20", periods=30), side=["buy", "sell", "hold"] * 10
).set_index(pd.date_range("2024-01-01", periods=30, freq="5h"))
STAMPS = pd.Series(pd.date_range("2024-01-01", periods=300, freq="7h").astype(str))
FEATURES = ["close", "open"]


def cells(t):
    return (
        (PRICES.iloc[t]["close"], PRICES.iloc[t]["volume"], PRICES.iloc[-t].close),
        (PRICES.loc[t, "volume"], PRICES.at[t, "close"], PRICES.iat[t, 0], PRICES.iloc[t, 1]),
        (PRICES["close"].iloc[t], PRICES["close"][t], PRICES.volume.values[t], PRICES.loc[t].open),
        (pd.isna(PRICES.loc[t, "open"]), pd.notna(PRICES["open"][t]), len(PRICES)),
    )


def rows(t):
    row = PRICES.iloc[t]
    return (
        (row.values, row[FEATURES].to_numpy(np.float32), row.tolist(), np.array(row)),
        (row.get("close"), row.get("absent", 0), "open" in row, row.iloc[t % 3]),
        (row.drop("volume").values, (row / PRICES.iloc[t - 1]).values, [row[k] for k in FEATURES]),
    )


def windows(t):
    window = PRICES.iloc[t - 4 : t]
    return (
        (window.values, window[FEATURES].values.flatten(), window["close"].iloc[-1], len(window)),
        (PRICES.loc[t - 3 : t, FEATURES].to_numpy(), PRICES[t : t + 2].shape, window.empty),
        (PRICES["close"].iloc[:t].tail(3).values, window.loc[t + 3, "close"]),
        [row["volume"] for _, row in window.iterrows()],
    )


def text_and_times(t):
    row = DATED.iloc[t]
    return (
        (row["volume"], row["side"] == "buy", row["day"].month, row.day.weekday()),
        (DATED.index[t].hour, row.name.day, DATED["day"].iloc[t].dayofyear),
        (DATED.loc[DATED.index[t], "close"], len(DATED.loc[DATED.index[t - 2] : row.name])),
        (pd.to_datetime(row["day"]).day, pd.Timestamp(STAMPS.iloc[t]).hour),
        (row[FEATURES].values.astype(np.float32), DATED.iloc[t - 2 : t][FEATURES].values),
    )


def statistics(t):
    window = PRICES[FEATURES].iloc[t - 5 : t]
    opening = window["open"]
    changes = opening.pct_change().dropna()
    return (
        (opening.mean(), opening.std(), opening.max(), opening.sum(), opening.median()),
        (changes.values, changes[changes > 0].sum(), opening.diff().fillna(0).abs().values),
        ((window - window.mean()) / window.std()).values,
        np.mean(window["close"]),
    )


def derived(t):
    past = PRICES["close"].iloc[:t]
    scaled = PRICES.iloc[t - 3 : t].copy()
    scaled["volume"] = scaled["volume"] / 7
    return (
        (past.rolling(3).mean().iloc[-1], past.iloc[2:].reset_index(drop=True)[0]),
        (pd.Series([t, 2.5, 1]).std(), PRICES[PRICES["volume"] == t]["close"].item()),
        ((PRICES.iloc[t] - PRICES.mean()).values, PRICES.iloc[t - 2 : t].sum(axis=1).values),
        (PRICES.iloc[t].to_dict()["close"], PRICES.iloc[t]["open":"close"].values, scaled.values),
    )


@pytest.mark.parametrize("function", [cells, rows, windows, text_and_times, statistics, derived])
def test_it_agrees_with_pandas(function):
    agree(function, (5,), (9,), (12,), (29,), close=function in (statistics, derived))


def test_labels_with_gaps_and_repeats():
    gaps = PRICES[PRICES["volume"] % 3 != 1]
    repeats = PRICES.set_index(PRICES["volume"] // 3)

    def look(t):
        return gaps.loc[t:12, "close"].values, repeats.loc[t, :].close.values, gaps["open"][t]

    agree(look, (5,), (6,), (7,), (40,))


class Episodic(gym.Env):
    """Each episode has its own part of the table, and keeps its current row."""

    observation_space = gym.spaces.Box(-np.inf, np.inf, (3,), np.float64)
    action_space = gym.spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        first = self.np_random.integers(8, 22)
        self.part = DATED.iloc[first : first + 8].reset_index(drop=True)
        self.row = self.part[FEATURES].iloc[0]
        self.t = 0
        return np.zeros(3), {}

    def step(self, action):
        reward = self.row["close"] * (self.part.loc[self.t, "volume"] >> action)
        self.t += 1
        self.row = self.part[FEATURES].iloc[self.t]
        observation = np.append(self.row.values, self.part.iloc[self.t]["volume"])
        return observation, reward, self.t == len(self.part) - 1, False, {}


def test_tables_that_differ_between_episodes():
    agree_env(Episodic)
