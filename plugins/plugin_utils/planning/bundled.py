"""Points an order at what its builder will have received from tf_bundle."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from ...module_utils.bundle.layout import Delivery
from ...module_utils.home import Home
from ...module_utils.storage import digest_of
from .plan import Order

# A build can use only what was gathered for the same values of these inputs of its recipe.
_BINDING = ("package", "source", "ref", "python", "architecture")
Inputs = Mapping[str, Any]


def with_bundle(order: Order, inputs: Inputs, folder: str | None) -> Order:
    """Nothing that this changes enters the id."""
    if not folder:
        return order
    delivery = Delivery(Home(order["home"]), family_of(inputs))
    served = order.copy()
    served["bundle"] = folder
    served["source"] = order["source"].copy()
    served["source"]["bundled"] = delivery.source
    # As a URL, since pip splits the variable at spaces. The user's own folders may supply what the bundle lacks.
    links = [f"file://{quote(delivery.wheels)}", order["environment"].get("PIP_FIND_LINKS", "")]
    served["environment"] = order["environment"] | {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": " ".join(links).strip()}
    return served


def family_of(inputs: Inputs) -> str:
    return digest_of([inputs[name] for name in _BINDING])
