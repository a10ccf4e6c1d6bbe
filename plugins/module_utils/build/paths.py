"""The files that only configuring and the runner use, beside those of `Home` and `BuildFolder`."""

import os

from ..home import BuildFolder, Home


class Paths:
    def __init__(self, folder: BuildFolder) -> None:
        root = folder.root
        self.tmp = os.path.join(root, "tmp")  # TMPDIR of every process of this build
        self.configure_log = os.path.join(root, "configure.log")
        self.configured = os.path.join(root, "configured.json")  # what passed both gates
        self.work = os.path.join(root, "work.json")  # from the action graph
        self.repositories = os.path.join(root, "repositories")  # those of tf_repositories that needed completing
        self.host_bazelrc = os.path.join(root, "host.bazelrc")  # this builder's options; imports the recipe's
        self.netrc = os.path.join(root, "netrc")
        self.submission = os.path.join(root, "submission.json")
        self.runner_lock = os.path.join(root, "runner.lock")  # held by the runner, and holds its pid
        self.runner_code = os.path.join(root, "runner")
        self.reserve = os.path.join(root, "reserve")  # given back to report a full disk
        self.packaged = os.path.join(root, "packaged")  # the wheel, before its dependencies are resolved
        self.answers = os.path.join(folder.checkout, ".tf_configure.bazelrc")


class Caches:
    def __init__(self, home: Home) -> None:
        self.disk = os.path.join(home.caches, "disk")
        self.repositories = os.path.join(home.caches, "repositories")
        self.user_home = os.path.join(home.caches, "home")  # HOME for configure and Bazel, which unpacks itself there
