"""Stored runs: each has a folder with its events in SQLite and its transcripts."""
