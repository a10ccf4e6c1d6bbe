import argparse
import importlib

from tffleet import collection

# Each with its usual number of rounds.
BENCHMARKS = {
    "lite_build": 3,
    "cross_build": 1,
    "institute": 2,
    "idle": 5,
    "rollout": 3,
    "difference": 3,
    "imports": 11,
    "planning": 5,
    "memory": 2,
    "diagnose": 3,
    "inference": 9,
    "model": 1,
}

parser = argparse.ArgumentParser(prog="scripts/benchmark", description="Run tffleet and a baseline in turn.")
parser.add_argument("name", choices=BENCHMARKS)
parser.add_argument("--rounds", type=int)
arguments = parser.parse_args()
collection.load()
importlib.import_module(f"benchmarks.{arguments.name}").main(arguments.rounds or BENCHMARKS[arguments.name])
