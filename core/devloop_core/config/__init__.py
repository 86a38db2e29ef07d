"""Settings, the files that they come from, and which of those files are trusted."""
