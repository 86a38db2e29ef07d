"""Stream functions for the model APIs, over httpx."""
