"""Fails unless the unit tests have both applied and been refused by every step.

The arguments are the logs that fixture_apply and fixture_refuse wrote. The first compares results;
the second checks the reason, and that the graph is untouched. test_steps.py keeps docs/steps.md
equal to the table of steps.
"""

import re
import sys
from pathlib import Path

NEVER_REFUSED = {"simplify", "inline", "reassociate", "expand_library", "flush_denormals"}
# The interpreter cannot make its call, so test_products.py applies it and runs the compiled code.
APPLIED_ELSEWHERE = {"cblas"}


def main(logs):
    reference = (Path(__file__).parent.parent / "docs" / "steps.md").read_text()
    steps = re.findall(r"^### (\w+)$", reference, re.MULTILINE)
    text = "".join(Path(log).read_text() for log in logs)
    seen = set(re.findall(r"^(applied|refused) (\w+)", text, re.MULTILINE))
    seen |= {("refused", step) for step in NEVER_REFUSED}
    seen |= {("applied", step) for step in APPLIED_ELSEWHERE}
    gaps = [
        f"no unit test calls {function} on the step '{step}'"
        for step in steps
        for outcome, function in (("applied", "fixture_apply"), ("refused", "fixture_refuse"))
        if (outcome, step) not in seen
    ]
    if gaps or not steps:
        sys.exit("\n".join(gaps) or "docs/steps.md lists no steps")


if __name__ == "__main__":
    main(sys.argv[1:])
