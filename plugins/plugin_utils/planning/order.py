"""An order: one build as the builder's roles receive it."""

from typing import Any, TypedDict

from ...module_utils.records.needs import CompilerNeed, CudaNeed, Providers, PythonNeed
from ...module_utils.records.source import Source


class Order(TypedDict):
    id: str
    builder: str
    hosts: list[str]
    begun: bool  # the builder has it queued, running or done, so there is nothing to prepare
    home: str  # the builder's tf_home
    recipe: dict[str, Any]  # Recipe.to_json()
    source: Source
    io_source: Source  # TensorFlow I/O's. Its ref waits for the checkout, which tells the release
    # The next three are as this builder has them, or must get them.
    python: PythonNeed
    compiler: CompilerNeed
    cuda: CudaNeed | None
    packages: list[str]  # system packages that the builder lacks or may lack, by tffleet's own names for them
    providers: Providers
    distdir: list[str]
    bundle: str | None  # the builder's tf_bundle
    environment: dict[str, str]  # tf_network_env, for each task's `environment`
    options: dict[str, Any]  # the builder's BuilderSettings, by field name
    wheelhouse: str  # tf_wheelhouse of the hosts that want it
