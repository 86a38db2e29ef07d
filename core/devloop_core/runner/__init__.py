"""Performs the effects that the loop asks for, and takes the operator's commands."""
