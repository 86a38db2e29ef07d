"""What an agent can do: the `Tool` type, and the tools for a work tree."""
