"""Running programs under limits, and leaving none of their processes behind."""
