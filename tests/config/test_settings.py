import json
from dataclasses import fields

import pytest
from pydantic import ValidationError

from devloop_core.config.settings import LimitsTable, Settings
from devloop_core.loop.values import Limits

FULL = {
    "checks": [],
    "roles": {"developer": ["mine", "claude"], "analyst": "claude"},
    "agents": {"mine": {"kind": "command", "command": ["./agent", ""], "args": ["-v"]}},
    "limits": {"continuations": 0, "idle_seconds": 0.5, "cost_usd": 3},
    "review": False,
    "prompts": "prompts",
}


@pytest.mark.parametrize("given", [{}, FULL])
def test_settings_survive_being_stored_as_json(given):
    settings = Settings.model_validate(given)
    stored = json.dumps(settings.model_dump(mode="json"), allow_nan=False)
    assert Settings.model_validate(json.loads(stored)) == settings


def test_a_bare_name_is_a_chain_of_one():
    assert Settings.model_validate(FULL).roles.analyst == ("claude",)


def test_limits_that_are_left_out_keep_the_defaults_of_the_loop():
    limits = Settings.model_validate(FULL).limits
    assert limits == Limits(continuations=0, idle_seconds=0.5, cost_usd=3)


def test_every_limit_of_the_loop_has_a_rule():
    assert set(LimitsTable.model_fields) == {field.name for field in fields(Limits)}


def test_limits_given_in_code_are_validated_too():
    with pytest.raises(ValidationError, match="call_seconds"):
        Settings(limits=Limits(call_seconds=0))
