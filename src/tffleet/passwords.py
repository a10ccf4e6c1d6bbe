"""Asks the user once for each password, and answers Ansible's prompts with it."""

import contextlib
import functools
import getpass
import os
import re
from collections.abc import Iterator

from ansible import constants
from ansible.utils.display import Display

from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from tffleet.options import Fleet

# Nobody sees any other question. Declining it fails that step, where waiting would hang.
_DECLINED = {r"continue connecting \(yes/no.*\?\s*\Z": "no", r"(?i:pass(word|phrase))[^\r\n]*: ?\Z": ""}


def ask_passwords(fleet: Fleet) -> dict[str, str]:
    """Ask for what the options or ansible.cfg call for, and return the answers by the pattern of Ansible's prompt."""
    questions = {}
    if fleet.ask_pass or constants.DEFAULT_ASK_PASS:
        questions[r"SSH password: \Z"] = "SSH password: "
    if fleet.ask_become_pass or (constants.DEFAULT_BECOME_ASK_PASS and not fleet.become_password_file):
        questions[r"(?!SSH)\b[A-Z]+ password(\[defaults to SSH password\])?: \Z"] = "BECOME password: "
    vaults = [name.partition("@") for name in (*constants.DEFAULT_VAULT_IDENTITY_LIST, *fleet.vault_id)]
    labels = [label if at else "" for label, at, source in vaults if (source if at else label) == "prompt"]
    prompts = [f"Vault password ({label or constants.DEFAULT_VAULT_IDENTITY}): " for label in labels]
    questions |= {re.escape(text) + r"\Z": text for text in prompts + ["Vault password: "] * asks_for_vault(fleet)}
    return {pattern: _answer(question) for pattern, question in questions.items()} | _DECLINED


def asks_for_vault(fleet: Fleet) -> bool:
    return fleet.ask_vault_pass or bool(constants.DEFAULT_ASK_VAULT_PASS and not fleet.vault_password_file)


@contextlib.contextmanager
def remembered_prompts() -> Iterator[None]:
    """Ansible's code in this process gets the same answers as the playbook."""
    Display().prompt = lambda text, private=False: _answer(text)
    try:
        yield
    finally:
        del Display().prompt


@functools.cache
def _answer(question: str) -> str:
    try:
        os.close(os.open("/dev/tty", os.O_RDWR | os.O_NOCTTY))
    except OSError as error:
        raise FleetError(
            "bad-setting",
            f"There is no terminal on which to ask for the {question.rstrip(': ')}.",
            "Use --vault-password-file, --become-password-file or --private-key.",
        ) from error
    return getpass.getpass(question)
