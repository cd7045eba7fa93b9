"""Every setting, with its default, its limits and its meaning."""

import os
import re
import tomllib
from collections.abc import Mapping
from itertools import pairwise
from typing import Annotated, Any, Literal, Self, TypeVar, get_args

import tomli_w
from pydantic import (
    Field,
    SerializerFunctionWrapHandler,
    field_validator,
    model_serializer,
    model_validator,
)

from neatgym.common.files import read_text
from neatgym.common.schema import Schema
from neatgym.errors import InputError

# A node gene holds an index into these, so a new one goes at the end.
_DefaultActivation = Literal[
    "sigmoid", "tanh", "relu", "leaky_relu", "step", "gaussian", "linear", "softplus"
]
Activation = Literal[
    _DefaultActivation, "sin", "abs", "clamped", "elu", "exp", "log", "inv", "square", "cube"
]
DEFAULT_ACTIVATIONS: tuple[Activation, ...] = get_args(_DefaultActivation)
Chance = Annotated[float, Field(ge=0, le=1)]
Share = Annotated[float, Field(gt=0, le=1)]
Amount = Annotated[float, Field(ge=0, le=1e6)]
Positive = Annotated[float, Field(gt=0, le=1e6)]
Episodes = Annotated[int, Field(ge=1, le=1_000_000)]
Index = Annotated[int, Field(ge=0)]
MAX_CONFIG_BYTES = 4_000_000
MAX_POPULATION = 10_000_000
T = TypeVar("T")
# Only the classic strategy reads these sections.
CLASSIC_SECTIONS = ("mutation", "crossover", "species", "selection", "race")


def _setting(default: T, meaning: str, **limits: Any) -> T:
    return Field(default, description=meaning, **limits)


class SearchSettings(Schema):
    strategy: Literal["adaptive", "classic"] = _setting(
        "adaptive", "Giving any classic setting makes classic the default."
    )
    max_hidden: int = _setting(
        16, "Adaptive: most hidden nodes to grow, in each region if there are any.", ge=0, le=10_000
    )
    restarts: bool = _setting(True, "Adaptive: fresh species challenge a leader that stalls.")
    novelty: bool = _setting(True, "Adaptive: look for new behaviours when the leader stalls.")


class PopulationSettings(Schema):
    size: Literal["auto"] | Annotated[int, Field(ge=2, le=MAX_POPULATION)] = _setting(
        "auto", "Genomes in every generation. For classic, auto is 150."
    )


class NetworkSettings(Schema):
    recurrent: bool = _setting(False, "Connections may read values of the previous step.")
    activations: list[Activation] = _setting(
        list(DEFAULT_ACTIVATIONS), "Those that the search may give hidden nodes.", min_length=1
    )
    hidden_activation: Literal["auto"] | Activation = _setting(
        "auto",
        "Of a new node that has no region. Auto: gaussian and tanh (classic: tanh), "
        "or those of `activations` if it is changed.",
    )
    output_activation: Activation = _setting("linear", "Of every output.")
    input_gain: Positive = _setting(1.5, "Typical size of an input after scaling.")
    scale_observations: bool = _setting(True, "Estimate a shift and scale for each input.")

    def new_activations(self, usual: tuple[Activation, ...]) -> tuple[Activation, ...]:
        """What new nodes get, in a strategy that would give them the usual ones."""
        if self.hidden_activation != "auto":
            return (self.hidden_activation,)
        is_default = set(self.activations) == set(DEFAULT_ACTIVATIONS)
        return usual if is_default else tuple(self.activations)


class NameSettings(Schema):
    inputs: list[str] = _setting([], "One for each number of the flattened observation.")
    actions: list[str] = _setting([], "One for each output of the network.")


class MutationSettings(Schema):
    weight_shift: Chance = _setting(0.8, "Chance to change every weight.")
    bias_shift: Chance = _setting(0.1, "Chance to change every bias.")
    add_connection: Chance = _setting(0.05, "Chance to connect two unconnected nodes.")
    remove_connection: Chance = _setting(0.03, "Chance to disable a connection, likely a weak one.")
    add_node: Chance = _setting(0.03, "Chance to split a connection with a new node.")
    remove_node: Chance = _setting(0.01, "Chance to remove a hidden node and bypass it.")
    rewire: Chance = _setting(0.02, "Chance to move one end of a connection.")
    change_activation: Chance = _setting(0.01, "Chance to give a hidden node another function.")
    toggle_connection: Chance = _setting(0.0, "Chance to switch one connection on or off.")
    weight_shift_stddev: Amount = _setting(0.1, "Standard deviation of a weight's step.")
    weight_reset_rate: Chance = _setting(0.1, "Share of shifted weights that are drawn anew.")
    weight_limit: Positive = _setting(2.0, "Shifted weights stay within ± this.")
    bias_shift_stddev: Amount = _setting(0.05, "Standard deviation of a bias's step.")
    bias_limit: Amount = _setting(2.0, "Shifted biases stay within ± this.")
    new_weight_range: Amount = _setting(1.0, "New and first weights are uniform within ± this.")
    region_locality: Chance = _setting(0.8, "Chance that a new connection stays in one region.")
    region_focus: Chance = _setting(
        0.0, "Share of children whose shifts spare every region but a random one."
    )
    step_spread: float = _setting(
        1.0,
        "Each child divides its steps and its reset rate by a log-uniform number from 1 to this.",
        ge=1,
        le=1e6,
    )


class CrossoverSettings(Schema):
    rate: Chance = _setting(0.8, "Share of children that have two parents.")
    interspecies: Chance = _setting(0.001, "Chance that the mate is from any species.")
    unmatched: Literal["fitter", "random"] = _setting(
        "fitter", "Which parent gives disjoint and excess genes."
    )
    keep_disabled: Chance = _setting(0.5, "Chance that a gene off in one parent only is off.")
    revive: Chance = _setting(0.0, "Chance that a gene off in both parents is on.")
    by_region: Chance = _setting(
        0.0, "Share of matings in which each region comes whole from one parent."
    )
    blend: Chance = _setting(
        0.0, "Share of matings that put matching numbers on the line through both parents."
    )
    blend_reach: Amount = _setting(
        0.5, "How far past a parent a blend may land, in distances between the two."
    )
    pooled: Chance = _setting(
        0.0, "Share of children whose numbers are drawn around all their species' parents."
    )
    pool_spread: Amount = _setting(1.05, "Width of that draw, as a multiple of the parents' own.")


class SpeciesSettings(Schema):
    target: int = _setting(5, "Number of species that the threshold adapts towards.", ge=1)
    threshold: Literal["auto"] | Positive = _setting("auto", "A number fixes the threshold.")
    excess: Amount = _setting(1.0, "c1, the weight of excess genes in the distance.")
    disjoint: Amount = _setting(1.0, "c2, the weight of disjoint genes.")
    weight: Amount = _setting(0.4, "c3, the weight of the mean weight difference.")
    small_genome: int = _setting(20, "N is 1 when both genomes have fewer genes than this.", ge=0)
    stagnation: int = _setting(15, "Generations without progress before a species may go.", ge=1)


class SelectionSettings(Schema):
    survival: Share = _setting(0.1, "Share of each species that may become parents.")
    elites: int = _setting(1, "Genomes that a species passes on unchanged.", ge=0)
    elite_min_size: int = _setting(6, "Smaller species, but for the best, have no elites.", ge=1)
    pressure: float = _setting(
        6.0, "A genome earns its species its rank, from 0 to 1, to this power.", ge=0, le=100
    )


class RaceSettings(Schema):
    schedule: Literal["auto"] | Annotated[list[tuple[Share, Episodes]], Field(min_length=1)] = (
        _setting("auto", "Stages, as [share of the population, further episodes].")
    )
    max_steps: int = _setting(
        0, "Training episodes end after this many steps; 0 is no limit.", ge=0
    )
    size_slack: float = _setting(
        2.0, "Genomes over this multiple of the champion's genes, plus 30, rank last.", ge=1, le=1e6
    )
    max_effort: float = _setting(
        512.0, "Largest factor by which episodes grow while noise hides the order.", ge=1, le=4096
    )
    signal: float = _setting(
        0.25, "Episodes grow while the finalists' order is less reliable than this.", ge=-1, le=1
    )

    @field_validator("schedule")
    @classmethod
    def _narrows(cls, stages: str | list[tuple[float, int]]) -> str | list[tuple[float, int]]:
        if not isinstance(stages, str) and (
            stages[0][0] != 1 or any(a[0] < b[0] for a, b in pairwise(stages))
        ):
            raise ValueError("the first stage's share must be 1, and later shares must not rise")
        return stages


class ValidationSettings(Schema):
    candidates: int = _setting(3, "Leaders of a generation that challenge the champion.", ge=1)
    share: Share = _setting(0.1, "Validation steps allowed for each training step.")
    max_episodes: Episodes = _setting(16384, "Most episodes in a validation or a confirmation.")
    test_episodes: Episodes = _setting(100, "Episodes of the final test.")


class EnvSettings(Schema):
    deterministic: bool = _setting(False, "Refuse the environment unless one episode is enough.")
    max_steps: int = _setting(
        5000,
        "Where episodes are cut if they never end. Any other value cuts them all.",
        ge=1,
        le=10**9,
    )
    timeout: Positive = _setting(300.0, "Seconds that one episode may take in a worker.")
    fresh: Literal["auto"] | bool = _setting(
        "auto", "Make the environment anew for each training episode."
    )


class BudgetSettings(Schema):
    generations: int = _setting(0, "Stop after this many generations; 0 is no limit.", ge=0)
    seconds: float = _setting(300.0, "Stop after searching this long; 0 is no limit.", ge=0)
    steps: int = _setting(0, "Stop after this many environment steps; 0 is no limit.", ge=0)
    target: Literal["auto", "none"] | float = _setting(
        "auto", "Mean return that counts as solved; auto is the environment's threshold."
    )


class Region(Schema):
    name: str = Field(description="Unique name.", min_length=1, max_length=200)
    activation: Activation = _setting("tanh", "Of the region's new nodes.")
    nodes: int = _setting(0, "Hidden nodes at the start.", ge=0, le=10_000)
    inputs: list[str | Index] = _setting([], "Names or indices of the inputs that it owns.")
    outputs: list[str | Index] = _setting([], "Names or indices of the outputs that it owns.")


class Config(Schema):
    """All settings. Make one with `from_dict` or `load`; what is not given keeps its default."""

    search: SearchSettings = Field(default_factory=SearchSettings)
    population: PopulationSettings = Field(default_factory=PopulationSettings)
    network: NetworkSettings = Field(default_factory=NetworkSettings)
    names: NameSettings = Field(default_factory=NameSettings)
    validation: ValidationSettings = Field(default_factory=ValidationSettings)
    env: EnvSettings = Field(default_factory=EnvSettings)
    budget: BudgetSettings = Field(default_factory=BudgetSettings)
    regions: list[Region] = Field(default=[], max_length=1000)
    mutation: MutationSettings = Field(default_factory=MutationSettings)
    crossover: CrossoverSettings = Field(default_factory=CrossoverSettings)
    species: SpeciesSettings = Field(default_factory=SpeciesSettings)
    selection: SelectionSettings = Field(default_factory=SelectionSettings)
    race: RaceSettings = Field(default_factory=RaceSettings)

    @model_validator(mode="after")
    def _no_setting_goes_unused(self) -> Self:
        classic_keys = [
            f"{section}.{key}"
            for section in CLASSIC_SECTIONS
            for key in sorted(getattr(self, section).model_fields_set)
        ]
        given = self.search.model_fields_set
        if classic_keys and "strategy" not in given:
            values = dict(self.search) | {"strategy": "classic"}
            # Not marked as given, so that `updated` never lets it replace a strategy that was.
            vars(self)["search"] = SearchSettings.model_construct(set(given), **values)
        if classic_keys and self.is_adaptive:
            raise ValueError(
                f"{classic_keys[0]} is a setting of the classic strategy, "
                'but search.strategy is "adaptive"'
            )
        if not self.is_adaptive and (adaptive_keys := sorted(given - {"strategy"})):
            raise ValueError(
                f"search.{adaptive_keys[0]} is a setting of the adaptive strategy, "
                "but the strategy is classic"
            )
        return self

    @model_serializer(mode="wrap")
    def _without_the_other_strategy(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        settings = dump(self)
        if self.is_adaptive:
            return {name: settings[name] for name in settings if name not in CLASSIC_SECTIONS}
        if "strategy" in settings.get("search", ()):
            settings["search"] = {"strategy": "classic"}
        return settings

    @property
    def is_adaptive(self) -> bool:
        """Whether `search.strategy` is "adaptive"."""
        return self.search.strategy == "adaptive"

    @model_validator(mode="after")
    def _regions_are_apart(self) -> Self:
        names: set[str] = set()
        owners: dict[str, str] = {}
        for region in self.regions:
            if region.name in names:
                raise ValueError(f"two regions are named {region.name!r}")
            names.add(region.name)
            inputs = [f"input {part!r}" for part in region.inputs]
            for part in inputs + [f"output {part!r}" for part in region.outputs]:
                if part in owners:
                    raise ValueError(
                        f"{part} is owned twice, by regions {owners[part]!r} and {region.name!r}"
                    )
                owners[part] = region.name
        return self

    @classmethod
    def from_dict(cls, settings: Mapping[str, Any]) -> Self:
        """From sections of settings, such as {"population": {"size": 300}}.

        Raises:
            InputError: A key is unknown or a value is impossible.
        """
        return cls.parse(settings, "settings")

    @classmethod
    def load(cls, path: str | os.PathLike) -> Self:
        """Read a TOML file. Raises InputError as `from_dict` does, or if it cannot be read."""
        text = read_text(path, MAX_CONFIG_BYTES)
        refuse_neat_python_settings(text, str(path))
        try:
            return cls.parse(tomllib.loads(text), str(path))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(f"{path} is not valid TOML: {error}") from None

    def to_dict(self) -> dict[str, Any]:
        """Every setting of its strategy, as `from_dict` takes them."""
        return self.model_dump(mode="json")

    def to_toml(self) -> str:
        """Every setting of its strategy, as `load` takes them."""
        return tomli_w.dumps(self.to_dict())

    def updated(self, changes: "Settings") -> Self:
        """A copy in which the settings that `changes` names replace these."""
        merged = self.model_dump(exclude_unset=True)
        for section, values in as_config(changes).model_dump(exclude_unset=True).items():
            merged[section] = values if section == "regions" else merged.get(section, {}) | values
        return self.from_dict(merged)


Settings = Config | Mapping[str, Any] | str | os.PathLike | None


def refuse_neat_python_settings(text: str, origin: str) -> None:
    if re.search(r"^[ \t]*\[(NEAT|DefaultGenome)\]", text, re.MULTILINE):
        raise InputError(
            f"{origin} is an INI file of neat-python's settings, which neatgym does not read. "
            "Training needs no settings, and an import needs only the network's JSON export. "
            "docs/neat-python.md says which of its settings have a counterpart."
        )


def as_config(settings: Settings) -> Config:
    """A Config from itself, a dict, the path of a TOML file, or None for the defaults."""
    if isinstance(settings, Config):
        return settings
    if isinstance(settings, str | os.PathLike):
        return Config.load(settings)
    return Config.from_dict({} if settings is None else settings)
