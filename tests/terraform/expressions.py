"""Compares expressions with `tofu console`: those of expressions.txt, which are recorded, and generated ones."""

import json
import tempfile
from pathlib import Path

import grammar
import tofu

VARIABLES = (tofu.HERE / "variables.tf").read_text()
BATCH = 500
NO_ANSWER = object()


def opentofu_answers(folder, expressions):
    """`tofu.answers`, with NO_ANSWER for the few that fail a whole batch or have no known value, found by halving."""
    try:
        return tofu.answers(folder, expressions)
    except RuntimeError:
        if len(expressions) == 1:
            return [NO_ANSWER]
        half = len(expressions) // 2
        return opentofu_answers(folder, expressions[:half]) + opentofu_answers(folder, expressions[half:])


def our_answers(folder, expressions):
    """Like `tofu.answers`, with an error in the place of each expression that `try` does not save."""
    entries = "".join(f'"{at}" = try(jsonencode(\n{it}\n), null)\n' for at, it in enumerate(expressions))
    holder = f'resource "kubernetes_config_map" "it" {{\n metadata {{ name = "it" }}\n data = {{\n{entries}}}\n}}\n'
    path = Path(folder, "ours.hcl")
    path.write_text(VARIABLES + holder)
    try:
        reply = tofu.module("k8s_terraform", path=str(path))
    except RuntimeError as error:
        if len(expressions) == 1:
            return [error]
        half = len(expressions) // 2
        return our_answers(folder, expressions[:half]) + our_answers(folder, expressions[half:])
    return [reply["resources"][0].get("data", {}).get(str(at)) for at in range(len(expressions))]


def record():
    """Writes OpenTofu's answer to each line of expressions.txt: the value as JSON text, or null for an error."""
    lines = (tofu.HERE / "expressions.txt").read_text().splitlines()
    expressions = [line for line in lines if line and not line.startswith("#")]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "variables.tf").write_text(VARIABLES)
        tofu.record(
            tofu.HERE / "expressions.json", dict(zip(expressions, tofu.answers(folder, expressions), strict=True))
        )
    print(f"expressions: recorded {len(expressions)}")


def faults(seed, count):
    """Where OpenTofu has a value, we must have the same, or name what is not supported."""
    generated = grammar.expressions(seed, count)
    tally = dict.fromkeys(("values", "errors", "refused", "lenient", "unanswered"), 0)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "variables.tf").write_text(VARIABLES)
        for start in range(0, count, BATCH):
            batch = generated[start : start + BATCH]
            for expression, wanted, given in zip(
                batch, opentofu_answers(folder, batch), our_answers(folder, batch), strict=True
            ):
                if wanted is NO_ANSWER:
                    tally["unanswered"] += 1
                elif isinstance(given, RuntimeError) and "is not supported" in str(given):
                    tally["refused"] += 1
                elif wanted is None and isinstance(given, str):
                    tally["lenient"] += 1
                elif given == wanted:
                    tally["errors" if wanted is None else "values"] += 1
                else:
                    yield f"{json.dumps(expression, ensure_ascii=False)} gives {given}, not {wanted}"
    print(
        f"generated: of {count} expressions, {tally['values']} give OpenTofu's value, {tally['errors']} fail in both, "
        f"{tally['lenient']} fail in OpenTofu alone, "
        f"{tally['refused']} are refused, and {tally['unanswered']} get no answer from OpenTofu"
    )
