"""`validate`."""

import json
from argparse import Namespace
from pathlib import Path

from devloop_core import results
from devloop_core.views.text import one_line, plain


def validate(arguments: Namespace) -> int:
    path = Path("/dev/stdin" if arguments.file == "-" else arguments.file)
    reading = results.read_development_result(results.load(path))
    result = reading.value
    if arguments.json:
        fields = ("status", "summary", "files_changed", "next_steps", "commit_subject")
        answer = {
            "valid": reading.valid,
            **{name: getattr(result, name, None) for name in fields},
            "repairs": [str(repair) for repair in reading.repairs],
            "errors": [str(error) for error in reading.errors],
        }
        print(json.dumps(answer))
        return 0 if reading.valid else 1

    lines = [f"valid: {result.status}", result.summary] if result else ["invalid"]
    if result and result.files_changed:
        lines.append(f"files: {', '.join(result.files_changed)}")
    if result and result.next_steps:
        lines.append(f"next: {result.next_steps}")
    lines += [f"repaired, {repair}" for repair in reading.repairs]
    for error in reading.errors:
        lines.append(f"error, {error}")
        lines += [f"    {one_line(error.excerpt)}"] if error.excerpt else []
    print(plain("\n".join(lines)))
    return 0 if reading.valid else 1
