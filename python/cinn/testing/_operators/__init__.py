"""Paddle's operators, by their names in Paddle, recorded with NetBuilder."""
