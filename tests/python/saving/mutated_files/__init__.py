"""A fuzzer of saved programs. `scripts/fuzz_loader.sh` runs it.

`mutations` spoils a small part of a fixture, and `oracle` decides whether the outcome of loading it
is acceptable.
"""
