"""The fourteen variants of AgentError."""

import pytest

from devloop_core import errors
from devloop_core.errors import AgentError, Problem

SOURCE = OSError("too many open files")
VARIANTS = {
    "ContextWindowOverflow": {"model": "tiny-1"},
    "ModelThrottled": {},
    "NetworkError": {"source": SOURCE},
    "StructuredOutputFailed": {"attempts": 3, "last_error": "no status"},
    "AlreadyRunning": {},
    "NoMessages": {},
    "InvalidContinue": {},
    "StreamError": {"source": SOURCE},
    "Aborted": {},
    "Plugin": {"name": "lint", "source": SOURCE},
    "CacheMiss": {},
    "ContentFiltered": {},
    "SyncInAsyncContext": {},
    "RuntimeInit": {"source": SOURCE},
}


def make(variant):
    return getattr(errors, variant)(**VARIANTS[variant])


@pytest.mark.parametrize("variant", VARIANTS)
def test_each_variant_keeps_its_fields_and_tells_them_with_a_remedy(variant):
    error = make(variant)
    assert isinstance(error, AgentError)
    assert error.variant == variant
    assert str(error)
    assert error.remedy not in ("", AgentError.remedy)
    assert error.__cause__ is VARIANTS[variant].get("source")
    for field, value in VARIANTS[variant].items():
        assert getattr(error, field) == value
        assert str(value) in str(error)


def test_only_throttling_and_network_errors_are_retryable():
    retryable = [variant for variant in VARIANTS if make(variant).is_retryable]
    assert retryable == ["ModelThrottled", "NetworkError"]


@pytest.mark.parametrize(
    ("constructor", "variant"),
    [
        (AgentError.network, "NetworkError"),
        (AgentError.from_os_error, "NetworkError"),
        (AgentError.stream, "StreamError"),
        (AgentError.context_overflow, "ContextWindowOverflow"),
        (AgentError.structured_output_failed, "StructuredOutputFailed"),
        (AgentError.plugin, "Plugin"),
        (AgentError.runtime_init, "RuntimeInit"),
    ],
)
def test_each_convenience_constructor_makes_its_variant(constructor, variant):
    error = constructor(*VARIANTS[variant].values())
    assert (error.variant, str(error)) == (variant, str(make(variant)))


def test_a_source_without_a_message_is_named_by_its_type():
    assert "TimeoutError" in str(errors.NetworkError(TimeoutError()))


def test_a_stream_errors_remedy_follows_its_reason_unless_one_is_given():
    assert "Log in" in errors.StreamError("401", "login").remedy
    assert errors.StreamError("401", "login", "Run x login.").remedy == "Run x login."


def test_a_problem_reads_as_its_cause_and_then_its_remedy():
    assert str(Problem("No git.", "Install it.")) == "No git. Install it."
