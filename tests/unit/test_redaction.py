import json

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils import redaction
from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.redaction import (
    public,
    read_at_start,
    redacted,
    remember_secrets,
    restore,
    withhold,
)
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.settings.parse import DECLARED, read

SECRET = "made-up-sesame-4711"
FORMS = [
    f"https://ci:{SECRET}@files.example/a.whl",
    f"https://{SECRET}@files.example/a.whl",
    f"https://:{SECRET}@files.example:8443/a.whl",
    f"https://ci%40lab:p%2F{SECRET}@[::1]/a.whl",
    f"https://ci@lab:{SECRET}@x@files.example/a.whl",
    f"https://ci:a/{SECRET}@files.example/a.whl",
    f"https://ci:{SECRET}#1@files.example/a.whl",
    f"git+https://oauth2:{SECRET}@files.example/a.git@v1#egg=a",
    f"https://files.example/a.whl?private_token={SECRET}",
    f"https://files.example/a.whl?sv=2&X-Amz-Signature={SECRET}&se=1#sha256=00",
    f"https://files.example/a.whl?{SECRET}",
    f"https://files.example/a.whl#access_token={SECRET}",
    f"https://files.example/t/{SECRET}/conda-forge",
    f"--remote_header=Authorization=Bearer {SECRET}",
    f"--bes_header=x-api-key={SECRET}",
    f"--repo_env=GITHUB_TOKEN={SECRET}",
]


@pytest.mark.parametrize("text", FORMS)
def test_each_form_of_secret_is_masked_once_and_for_all(text):
    assert SECRET not in f"{public({'a': [text]})} {FleetError('unknown', f'`{text}` failed.', 'None.')}"
    assert public(public(text)) == public(text)


@pytest.mark.parametrize("text", FORMS[:13])
def test_no_setting_quotes_a_secret_when_it_refuses_its_value(text):
    readings = [read(name, value) for name in DECLARED for value in (text, [[text]], {"?": text}, f"a @@ {text} '")]
    problems = [str(problem) for reading in readings for problem in reading.problems]
    assert problems
    assert [problem for problem in problems if SECRET[8:] in problem] == []


@pytest.mark.parametrize(
    "text",
    [
        "arrays @ https://files.example:8443/arrays.whl#sha256=00ff",
        "git+https://files.example:8443/a.git@v1#egg=a&subdirectory=b",
        "https://forum.example/t/illegal-instruction-on-import/12",
        "@org_tensorflow//tensorflow:all --copt=-DA=1 TF_NEED_CUDA=1 BYPASS=1",
        "return ready ? 1 : 0;",
    ],
)
def test_other_text_stays(text):
    assert redacted(text) == text


def test_a_secret_is_masked_where_a_program_prints_it_without_its_url(monkeypatch):
    monkeypatch.setattr(redaction, "_remembered", set())
    remember_secrets({"https_proxy": "ci:first%21one@proxy:3128", "HF_TOKEN": "second-one", "PIP_NO_INDEX": "1"})
    said = redacted("bad port in first!one, 1 of second-one; with url: /simple/a?key=third-one (refused)")
    assert said == "bad port in ***, 1 of ***; with url: /simple/a?key=*** (refused)"


def test_a_module_gets_its_secrets_in_the_one_argument_that_is_not_logged():
    given = {"job": {"flags": FORMS, "env": {"HF_TOKEN": SECRET}, "jobs": 2}, "on_finish": ["notify", SECRET]}
    environment = {"https_proxy": FORMS[0], "LD_LIBRARY_PATH": "/opt/lib"}
    sent = withhold(given, environment)
    assert SECRET not in json.dumps(sent | {"withheld": None})
    assert restore(sent) == (given, environment)
    assert read_at_start(environment) == {"LD_LIBRARY_PATH": "/opt/lib"}
