"""Whole screens and dialogs. They turn keys into commands, and state into calls on widgets."""
