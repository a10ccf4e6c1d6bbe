"""Compares a wheel's vectorised kernels with plain Python. It runs in the target's Python, which may be 2.7.

verify.py copies this package beside checks.py, as `tffleet_sweep`.
"""
