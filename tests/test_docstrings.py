import ast
from pathlib import Path

import sentiment_lab


def test_every_public_class_and_function_says_what_it_is_for():
    silent = [
        f"{path.name}: {node.name}"
        for path in Path(sentiment_lab.__file__).parent.rglob("*.py")
        for node in ast.parse(path.read_text("utf-8")).body
        if isinstance(node, ast.FunctionDef | ast.ClassDef)
        and not node.name.startswith("_")
        and not ast.get_docstring(node)
    ]
    assert silent == []
