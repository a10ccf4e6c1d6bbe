"""Does what a section of docs/tasks.md says."""

import re
import shlex
import shutil
import textwrap

from tests.support.machine import REPOSITORY

_BLOCK = re.compile(r"^( *)```(sh|yaml)\n(.*?)^\1```", re.MULTILINE | re.DOTALL)


def follow_task(controller, heading, inventory):
    """Writes its files beside a copy of the inventory and runs its commands. Returns what each printed, on one line."""
    section = (REPOSITORY / "docs/tasks.md").read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    folder, printed = controller.home / "lab", []
    folder.mkdir(exist_ok=True)
    shutil.copy(inventory, folder / "inventory.yml")
    for _, language, body in _BLOCK.findall(section):
        lines = textwrap.dedent(body).splitlines()
        if language == "yaml":
            path = folder / lines[0].removeprefix("# ")
            path.parent.mkdir(exist_ok=True)
            path.write_text("\n".join(lines))
        for line in lines if language == "sh" else ():
            outcome = controller.run(*shlex.split(line, comments=True), cwd=folder).succeeded()
            printed.append(" ".join(outcome.stdout.split()))
    return printed
