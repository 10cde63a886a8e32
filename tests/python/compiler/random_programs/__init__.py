"""A differential fuzzer of whole programs. `scripts/fuzz.sh` runs it.

`generator` grows a `Script` from a seed, by `moves`. `oracle` checks it against `bounds`.
`campaign` does that for many seeds in `worker` processes, and has `shrinker` cut failures down.
"""
