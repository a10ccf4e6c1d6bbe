import ast

from ansible_collections.tffleet.tensorflow.plugins.module_utils.source.debian.workspace import finish_checkout
from ansible_collections.tffleet.tensorflow.plugins.module_utils.source.patches import RULE_FILE


def test_the_wheel_action_gets_bazels_path_once(tmp_path):
    job = {"home": str(tmp_path), "id": "a", "origin": {"kind": "git"}}
    finish_checkout(job)  # a release without the rule
    rule = tmp_path / "builds/a/checkout" / RULE_FILE
    rule.parent.mkdir(parents=True)
    rule.write_text("def pack(ctx):\n    ctx.actions.run(\n        outputs = [],\n    )\n")
    finish_checkout(job)
    finish_checkout(job)
    (call,) = (node for node in ast.walk(ast.parse(rule.read_text())) if isinstance(node, ast.Call))
    assert [ast.unparse(keyword) for keyword in call.keywords] == ["use_default_shell_env=True", "outputs=[]"]
