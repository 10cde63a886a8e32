"""Long runs that look for leaks, and for races with threads, fork and exit.

`scripts/soak.sh` runs them.
"""
