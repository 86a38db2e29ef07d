"""The sample project: its files at the start, and as each attempt leaves them."""

TASK = """\
Scripted demo: a duration parser

Let `durations.py` read texts such as "1h30m", write them back, and work from the command line.
"""

STEPS = (
    ("Parse durations", "Add parse(text) to durations.py, for 45s, 2h and 1h30m. Test it."),
    ("Format durations", "Add show(seconds), the inverse of parse. Zero is 0s. Test it."),
    ("Add a command line", "`python add.py 1h 45m` prints the sum. Test it."),
)

START = '''\
"""Durations such as 1h30m."""

import re

UNITS = {"h": 3600, "m": 60, "s": 1}
'''

FILES = {
    ".gitignore": "__pycache__/\n",
    "README.md": "# durations\n\nThe sample project of the devloop-tui demo.\n",
    "durations.py": START,
    "test_units.py": """\
import unittest

from durations import UNITS


class Units(unittest.TestCase):
    def test_an_hour_has_sixty_minutes(self):
        self.assertEqual(UNITS["h"], 60 * UNITS["m"])
""",
}

PARSE_FLAWED = """\
    number, unit = re.match(r"(\\d+)([hms])", text).groups()
    return int(number) * UNITS[unit]
"""
PARSE_RIGHT = """\
    if not re.fullmatch(r"(\\d+[hms])+", text):
        raise ValueError(f"not a duration: {text!r}")
    parts = re.findall(r"(\\d+)([hms])", text)
    return sum(int(number) * UNITS[unit] for number, unit in parts)
"""
PARSING = f'''{START}

def parse(text):
    """The seconds in a duration."""
'''
PARSE_TESTS = """\
import unittest

from durations import parse


class Parse(unittest.TestCase):
    def test_one_unit(self):
        self.assertEqual(parse("45s"), 45)

    def test_several_units(self):
        self.assertEqual(parse("1h30m"), 5400)
"""

SHOW_FLAWED = "    return text\n"
SHOW_RIGHT = '    return text or "0s"\n'
SHOWING = f'''{PARSING}{PARSE_RIGHT}

def show(seconds):
    """The shortest text that parses to these seconds."""
    text = ""
    for unit, size in UNITS.items():
        number, seconds = divmod(seconds, size)
        text += f"{{number}}{{unit}}" if number else ""
'''
SHOW_TESTS = """\
import unittest

from durations import show


class Show(unittest.TestCase):
    def test_units_that_are_zero_are_left_out(self):
        self.assertEqual(show(3605), "1h5s")
"""
SHOW_ZERO_TEST = """
    def test_zero(self):
        self.assertEqual(show(0), "0s")
"""

COMMAND = '''\
"""Prints the sum of the durations on the command line."""

import sys

from durations import parse, show


def total(texts):
    return show(sum(map(parse, texts)))


if __name__ == "__main__":
    print(total(sys.argv[1:]))
'''
COMMAND_TESTS = """\
import unittest

from add import total


class Add(unittest.TestCase):
    def test_minutes_carry_into_hours(self):
        self.assertEqual(total(["1h", "45m", "30m"]), "2h15m")
"""
