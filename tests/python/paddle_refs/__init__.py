"""Checks of the ops against the real Paddle package, where it defines their values."""
