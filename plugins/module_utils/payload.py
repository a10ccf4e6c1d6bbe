"""Ansible sends a module as a zip archive, and zipimport compiles each file twice: first only to tell its name."""

import os
import sys
import zipimport


class _Importer(zipimport.zipimporter):
    def get_filename(self, fullname: str) -> str:
        name = fullname.rpartition(".")[2]
        file = f"{name}/__init__.py" if self.is_package(fullname) else f"{name}.py"
        return os.path.join(self.archive, self.prefix, file)


def compile_once() -> None:
    """Have later imports from this module's archive compile each file only once. Outside an archive, do nothing."""
    loader = __spec__.loader
    if not isinstance(loader, zipimport.zipimporter):
        return

    def importer_for(path: str) -> _Importer:
        if not path.startswith(loader.archive):
            raise ImportError(path)
        return _Importer(path)

    sys.path_hooks.insert(0, importer_for)
    for path in [path for path in sys.path_importer_cache if path.startswith(loader.archive)]:
        del sys.path_importer_cache[path]
