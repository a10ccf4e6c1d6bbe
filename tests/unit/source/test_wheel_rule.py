import ast

from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.configure import complete_checkout
from ansible_collections.tffleet.tensorflow.plugins.module_utils.source.patches import RULE_FILE


def test_the_wheel_action_gets_bazels_path_once(tmp_path):
    job = {"home": str(tmp_path), "id": "a", "origin": {"kind": "git"}}
    complete_checkout(job)  # a release without the rule
    rule = tmp_path / "builds/a/checkout" / RULE_FILE
    rule.parent.mkdir(parents=True)
    rule.write_text("def pack(ctx):\n    ctx.actions.run(\n        outputs = [],\n    )\n")
    complete_checkout(job)
    complete_checkout(job)
    (call,) = (node for node in ast.walk(ast.parse(rule.read_text())) if isinstance(node, ast.Call))
    assert [ast.unparse(keyword) for keyword in call.keywords] == ["use_default_shell_env=True", "outputs=[]"]
