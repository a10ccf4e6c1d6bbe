"""This code runs in users' own Pythons, so it imports nothing else of tffleet's.

Each install holds a copy: `activation` as _tffleet.py, and the rest as the package `_tffleet_users`. Each user's venv
holds a copy of that package too. Stored venvs and launchers import these files by name, so none may be renamed.
`activation`, `distributions` and `pip_guard` also run on Python 2.7.
"""
