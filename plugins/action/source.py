"""Runs the module `source`, and sends it a source that only the controller has."""

import os
import re
import tempfile
from typing import Any

from ansible.constants import DEFAULT_LOCAL_TMP

from ..module_utils.errors import FleetError
from ..module_utils.fetch.download import path_of
from ..module_utils.source.git import try_git
from ..module_utils.storage import sha256_of
from ..plugin_utils.internals.action import FleetAction


class ActionModule(FleetAction):
    def work(self, arguments: dict[str, Any]) -> dict[str, Any]:
        try:
            return self._check_out(arguments, arguments["source"])
        except FleetError as error:
            if arguments["companion"]:
                remedy = re.sub(r"\btf_(?=source\b|version\b)", "tf_io_", error.remedy)
                error.remedy = re.sub(r", such as [^,]*", "", remedy)  # those are TensorFlow's refs
            raise

    def _check_out(self, arguments: dict[str, Any], source: dict[str, Any]) -> dict[str, Any]:
        named = path_of(source["location"])
        path = os.path.abspath(os.path.expanduser(named)) if named else ""
        is_archive = source.get("kind") == "archive" and os.path.isfile(path)
        controller_copy = {"sha256": sha256_of(path) if is_archive else None}
        arguments |= {"controller_copy": controller_copy}
        result = self.call("source", arguments)
        if not result.get("send"):
            return result
        if not (is_archive or (source["kind"] == "git" and os.path.exists(path))):
            message = f"{source['location']} is neither on the builder nor on the controller."
            raise FleetError("bad-setting", message, "Set tf_source to a URL, or to a path that one of them has.")
        controller_copy["sent"] = self._send_repository(path) if os.path.isdir(path) else self._send(path)
        return self.call("source", arguments)

    def _send_repository(self, path: str) -> str:
        with tempfile.TemporaryDirectory(dir=DEFAULT_LOCAL_TMP) as folder:
            bundle = os.path.join(folder, "bundle")
            finished = try_git(path, "bundle", "create", bundle, "--all")
            if finished.status != 0:
                remedy = "Set tf_source to the top folder of a git repository, or to an archive."
                raise FleetError("bad-setting", f"git cannot read {path} on the controller:\n{finished.tail}", remedy)
            return self._send(bundle)

    def _send(self, path: str) -> str:
        return os.path.join(self.send({"source": path}), "source")
