"""Coding agents behind one protocol, and the control of their processes."""
