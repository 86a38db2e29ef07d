"""Who pays for Claude Code's calls, from what `claude auth status` prints."""

from devloop_core.fields import Fields

_SUBSCRIPTIONS = ("claude.ai", "oauth_token")


def is_subscription(status: Fields) -> bool:
    return status.flag("loggedIn") and status.text("authMethod") in _SUBSCRIPTIONS


def billing(status: Fields, key_variable: str) -> str | None:
    if not status.flag("loggedIn"):
        return None
    if (provider := status.text("apiProvider")) not in ("", "firstParty"):
        return f"your {provider} account"
    if status.text("apiKeySource") == "ANTHROPIC_API_KEY":
        return key_variable
    return "your Claude subscription" if is_subscription(status) else "Claude Code's API key"
