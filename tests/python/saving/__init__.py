"""Saved programs and pickles."""
