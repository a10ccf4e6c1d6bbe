"""Holds all settings of one environment on one host, checked and converted."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from ...module_utils import trust
from ..problems import Problem
from .declarations import BuilderSettings, PlanSettings, ProviderSettings, RecipeSettings, RolloutSettings, UserSettings
from .kinds import Declaration

DEFAULT_ENVIRONMENT = "default"


@dataclass(frozen=True)
class Settings(UserSettings, RolloutSettings, BuilderSettings, ProviderSettings, PlanSettings, RecipeSettings):
    def __post_init__(self) -> None:
        if self.ca_certificates:  # it goes wherever a download's variables go
            object.__setattr__(self, "network_env", {**self.network_env, trust.VARIABLE: self.ca_certificates})

    @property
    def extras(self) -> tuple[str, ...]:
        """Return tf_extra_packages, and the packages that other settings need."""
        named = any(re.match(r"ipykernel(?![\w.-])", text, re.IGNORECASE) for text in self.extra_packages)
        return (*self.extra_packages, *(["ipykernel"] if self.jupyter_kernel and not named else []))

    def to_json(self) -> dict[str, Any]:
        """Return the values without the secret ones, so that they can be a play's variables and be printed."""
        values = {name: getattr(self, name) for name, about in DECLARATIONS.items() if not about.secret}
        return {name: list(value) if isinstance(value, tuple) else value for name, value in values.items()}

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> "Settings":
        held: dict[str, Any] = {name: tuple(item) if isinstance(item, list) else item for name, item in values.items()}
        return cls(**held)


DECLARATIONS: dict[str, Declaration] = {item.name: item.metadata[Declaration] for item in fields(Settings)}
ENVIRONMENTS, IGNORE = "tf_environments", "tf_ignore"
NAMES = {ENVIRONMENTS, *(f"tf_{name}" for name in DECLARATIONS)}


@dataclass(frozen=True)
class HostSettings:
    base: Settings  # without the overrides of tf_environments; the defaults where a value is bad
    environments: dict[str, Settings]  # by name; empty when a problem is an error
    origins: dict[str, str] = field(default_factory=dict)  # by tf_* name: where its value was set
    problems: tuple[Problem, ...] = ()
