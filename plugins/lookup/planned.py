DOCUMENTATION = """
name: planned
short_description: One part of this run's plan
description:
  - Reads what the role C(tffleet.tensorflow.plan) stored earlier in the same run.
  - A list of hosts is never empty, so that it can be a play's C(hosts). It is C(!all) when there are none.
author: The tffleet maintainers
options:
  _terms:
    description:
      - The part to read, and for some parts whose it is.
      - C(delegating_hosts), C(resolvers), C(updaters), C(uploaders), C(samples) and C(failures) are lists of hosts.
      - A delegating host acts on a builder. Purposes after C(delegating_hosts) limit it to such plans.
      - C(uploaders) with C(early) are those that bring builds for which extra packages are yet to be resolved.
      - C(outsiders) are builders outside the limit.
      - C(wheelhouses) are those that the plan uses, and C(shared_wheelhouses) those on named hosts.
      - C(builds) and a delegating host give the keys of its orders, and C(builders) and that host their builders.
      - C(order) and a key give that order; C(submitted) and a builder give its orders that have not failed.
      - C(failure) and a host give what went wrong there.
      - C(covers) and a host tell whether an open plan includes it, and C(alone) whether a role has made its own.
      - C(lacks) and tffleet's name for a system package tell whether the probe missed it on the current host.
      - C(leads) tells whether the current host does what a role does once for all of its hosts.
    required: true
"""
EXAMPLES = """
- name: Show the builds that this host starts
  ansible.builtin.debug:
    msg: "{{ query('tffleet.tensorflow.planned', 'builds', inventory_hostname) }}"
"""
RETURN = """
_list:
  description: The part.
  type: list
"""
from collections.abc import Mapping, Sequence
from typing import Any

from ..plugin_utils.comparison.choice import samples
from ..plugin_utils.planning.plan import Plan
from ..plugin_utils.planning.survey import Purpose, placed
from ..plugin_utils.run import Assignments, Closed, PartLookup, Parts, Run, play_hosts


def _assigned(run: Run) -> Assignments:
    return run.get(Assignments) if run.has(Assignments) else Assignments(Purpose.PLAN, {}, [], [], None)


def _delegating_hosts(run: Run, *purposes: str) -> list[str]:
    assigned = _assigned(run)
    return play_hosts(assigned.delegating_hosts if not purposes or assigned.purpose in purposes else ())


def _uploaders(run: Run, *early: str) -> list[str]:
    assigned = _assigned(run)
    due = not early or any(adoption.wheel.startswith("build ") for adoption in assigned.adoptions)
    return play_hosts([assigned.uploader] if assigned.uploader and due else ())


def _updates(run: Run) -> list[Any]:
    return run.get(Plan).updates if run.has(Plan) else []


def _submitted(run: Run, builder: str) -> list[Any]:
    keys = [key for builders in _assigned(run).delegating_hosts.values() for key in builders.get(builder, [])]
    return [run.orders[key] for key in keys if key not in run.build_outcomes]


def _outsiders(run: Run) -> list[str]:
    roster = run.roster()
    return sorted(roster.settings.keys() - set(roster.hosts))


def _lead(run: Run, batch: Sequence[str]) -> str | None:
    """Return the host that acts for the batch. Unlike with run_once it takes part, whatever the strategy and `when`."""
    answering = next((host for host in batch if run.includes(host) and host in run.facts), None)
    return answering or next(filter(run.includes, batch), None)


class LookupModule(PartLookup):
    def parts(self, variables: Mapping[str, Any]) -> Parts:
        return {
            "delegating_hosts": _delegating_hosts,
            "resolvers": lambda run: play_hosts({item.resolver: None for item in _assigned(run).adoptions}),
            "updaters": lambda run: play_hosts({item.resolver: None for item in _updates(run)}),
            "uploaders": _uploaders,
            "samples": lambda run: play_hosts(samples(run)),
            "failures": lambda run: play_hosts(run.failures),
            "outsiders": _outsiders,
            "shared_wheelhouses": lambda run: [
                item for item in placed(run.roster().wheelhouses, set(variables["groups"]["all"])) if item["host"]
            ],
            "wheelhouses": lambda run: _assigned(run).wheelhouses,
            "builders": lambda run, host: list(_assigned(run).delegating_hosts.get(host, {})),
            "builds": lambda run, host: [
                key for keys in _assigned(run).delegating_hosts.get(host, {}).values() for key in keys
            ],
            "order": lambda run, key: [run.orders[key]],
            "submitted": _submitted,
            "failure": lambda run, host: [str(run.failures[host])] if host in run.failures else [],
            "covers": lambda _, host: [Run().has(Assignments) and Run().includes(host) and not Run().has(Closed)],
            "lacks": lambda run, name: [name in run.facts[variables["inventory_hostname"]]["missing_packages"]],
            "alone": lambda run: [run.is_alone],
            "leads": lambda run: [_lead(run, variables["ansible_play_batch"]) == variables["inventory_hostname"]],
        }
