"""Code that runs in an environment's own Python. Each install holds a copy of this package, and each user's venv too.

So it imports nothing else of tffleet's. `distributions` and `pip_guard` also run on Python 2.7.
"""
