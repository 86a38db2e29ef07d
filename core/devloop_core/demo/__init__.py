"""A small sample project, and a scripted model that works on it."""
