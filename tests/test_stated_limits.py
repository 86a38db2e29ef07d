"""docs/limits.md states the figures that the code enforces."""

import re
from pathlib import Path
from pkgutil import resolve_name

import pytest

PAGE = (Path(__file__).parents[1] / "docs" / "limits.md").read_text()
TABLE = PAGE.partition("\n## ")[0]
ROWS = [line.split(" | ") for line in TABLE.splitlines() if line.startswith("| ")][1:]
UNITS = {"kB": 10**3, "MB": 10**6, "MiB": 2**20, "GiB": 2**30}


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row[-1].strip("`| "))
def test_a_stated_limit_equals_its_constant(row):
    _, limit, _, constant = row
    figure, unit = re.match(r"([\d,]+) ?(\w*)", limit).groups()
    name = constant.strip("`| ")
    actual = resolve_name(name if name.startswith("devloop_") else f"devloop_core.{name}")
    assert int(figure.replace(",", "")) * UNITS.get(unit, 1) == actual
