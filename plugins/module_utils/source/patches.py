"""Changes a new checkout: first the user's tf_patches, and then tffleet's own edits."""

import hashlib
import os
import re
import tempfile
from typing import Mapping, Optional, Sequence

from ..errors import FleetError
from ..files import text_of
from ..records.source import Edit, Patch
from ..storage import write_text
from .git import git, try_git

RULE_FILE = "tensorflow/tools/pip_package/utils/tf_wheel.bzl"


def identity_of(patch: Patch) -> str:
    return patch["commit"] or hashlib.sha256(_content(patch)).hexdigest()


def apply_patches(folder: str, patches: Sequence[Patch], commits: Optional[Mapping[str, Optional[str]]]) -> None:
    """Apply the patches in order, and report every one that fails.

    `commits` has the commit of each cherry-pick. It is None if the source is no git repository.
    """
    failures = []
    for patch in patches:
        if not patch["commit"]:
            failure = _apply_file(folder, _content(patch), indexed=commits is not None)
        elif commits is None:
            failure = "A commit can be cherry-picked only when tf_source is a git repository."
        else:
            commit = commits[patch["commit"]]
            failure = _cherry_pick(folder, commit) if commit else "tf_source has no such commit."
        if failure:
            failures.append(f"{patch['name']}: {failure}")
    if failures:
        raise FleetError(
            "patch-failed",
            f"{len(failures)} of {len(patches)} patches did not apply.\n" + "\n".join(failures),
            "Take them out of tf_patches, or make them again for this tf_version.",
        )


def _content(patch: Patch) -> bytes:
    return (patch["text"] or "").encode("utf-8", "surrogateescape")


def _apply_file(folder: str, content: bytes, indexed: bool) -> Optional[str]:
    with tempfile.NamedTemporaryFile(dir=os.path.dirname(folder), suffix=".patch") as file:
        file.write(content)
        file.flush()
        apply = ["apply", *(["--index"] if indexed else []), file.name]
        # Paths start with a/ and b/, or else with the top of the tree.
        strip = "-p0" if b"+++ " in content and not _has_prefixes(folder, content) else "-p1"
        forward = try_git(folder, *apply, strip)
        if forward.status == 0 or try_git(folder, *apply, strip, "--reverse", "--check").status == 0:
            return None
        return forward.tail


def _has_prefixes(folder: str, content: bytes) -> bool:
    paths = [line[4:].split(b"\t")[0].strip() for line in content.splitlines() if line.startswith(b"+++ ")]
    tops = [os.fsdecode(path.split(b"/")[0]) for path in paths if path != b"/dev/null"]
    return not tops or tops[0] == "b" or not os.path.exists(os.path.join(folder, tops[0]))


def _cherry_pick(folder: str, commit: str) -> Optional[str]:
    if try_git(folder, "merge-base", "--is-ancestor", commit, "HEAD").status == 0:
        return None
    before = git(folder, "write-tree")
    # A pull request's merge commit stands for its changes against the branch that it went into.
    is_merge = len(git(folder, "rev-list", "--parents", "-1", commit).split()) > 2
    picked = try_git(folder, "cherry-pick", "--no-commit", *(["--mainline=1"] if is_merge else []), commit)
    if picked.status == 0:
        return None
    git(folder, "read-tree", "--reset", "-u", before)
    return "\n".join(line for line in picked.tail.splitlines() if not line.startswith("hint:"))


def apply_edits(folder: str, edits: Sequence[Edit]) -> None:
    """Make tffleet's own edits, each wherever its pattern fits a file of its name.

    So an edit fits every release and fork that has the code. Where the code is gone, as after a patch of the user's,
    there is nothing to mend.
    """
    if not edits:
        return
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name != ".git"]
        for edit in edits:
            path = os.path.join(parent, edit["file"])
            if edit["file"] in names and not os.path.islink(path):
                _apply_edit(path, edit)


def _apply_edit(path: str, edit: Edit) -> None:
    with open(path, encoding="utf-8", errors="surrogateescape", newline="") as file:
        text, count = re.subn(edit["pattern"], edit["replacement"], file.read())
    if count:
        with open(path, "w", encoding="utf-8", errors="surrogateescape", newline="") as file:
            file.write(text)


def give_wheel_action_a_path(checkout: str) -> None:
    """Give Bazel's PATH to the action that makes the wheel, as releases after 2.18 do.

    In 2.17 and 2.18 it has an empty environment, and fails after the whole compile unless patchelf is in /usr/bin
    (tensorflow/tensorflow#82195).
    """
    path = os.path.join(checkout, RULE_FILE)
    rule = text_of(path)
    if rule and "use_default_shell_env" not in rule:
        write_text(path, re.sub(r"ctx\.actions\.run\(", r"\g<0>use_default_shell_env = True, ", rule))
