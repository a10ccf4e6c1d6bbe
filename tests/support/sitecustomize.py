"""Remembers what Python compiles, by the content of the source. `bytecode.py` gives this file to the tests' Pythons.

Python keeps no bytecode for a collection, for a module's archive or for a pip that runs from its wheel, and each new
venv compiles its pip anew. The same code runs with this cache as without it.
"""

import _imp
import builtins
import gc
import marshal
import os
import sys

FOLDER = ""  # set by bytecode.py
_compile = builtins.compile


def cached_compile(source, filename, mode, flags=0, dont_inherit=False, optimize=-1, **options):
    def compiled():
        return _compile(source, filename, mode, flags, dont_inherit, optimize, **options)

    is_import = mode == "exec" and dont_inherit and not flags
    if not (is_import and isinstance(source, bytes) and isinstance(filename, str)):
        return compiled()
    level = sys.flags.optimize if optimize < 0 else optimize
    name = f"{sys.hexversion:x}-{level}-{len(source)}-{_imp.source_hash(0, source).hex()}"
    try:
        code = marshal.loads(_stored(name, lambda: marshal.dumps(compiled())))
    except (OSError, EOFError, ValueError):  # a sandbox, a full disk, or a file that a crash cut short
        return compiled()
    _imp._fix_co_filename(code, filename)
    return code


def _stored(name, make):
    """Each user has a private folder, so that nobody runs what another has written."""
    path = f"{FOLDER}/{os.geteuid()}"
    if not os.path.exists(path):
        os.mkdir(path, 0o700)
    folder = os.open(path, os.O_RDONLY | os.O_NOFOLLOW)
    try:
        if os.fstat(folder).st_uid != os.geteuid():
            raise PermissionError(path)
        if os.access(name, os.F_OK, dir_fd=folder):
            with open(os.open(name, os.O_RDONLY, dir_fd=folder), "rb") as file:
                return file.read()
        data, beside = make(), os.urandom(8).hex()
        with open(os.open(beside, os.O_WRONLY | os.O_CREAT, 0o600, dir_fd=folder), "wb") as file:
            file.write(data)
        os.rename(beside, name, src_dir_fd=folder, dst_dir_fd=folder)
        return data
    finally:
        os.close(folder)


if FOLDER:
    builtins.compile = cached_compile
    gc.set_threshold(100_000)  # Ansible and pip make little garbage, and end soon
