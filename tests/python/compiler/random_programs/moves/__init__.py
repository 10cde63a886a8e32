"""The ways in which a program grows. Each move takes a value and returns one or more new ones."""

from compiler.random_programs.moves import (
    dense,
    elementwise,
    gradients,
    indexing,
    reductions,
    sources,
    views,
)

# Each maps its moves to their weights.
FAMILIES = [
    family.WEIGHTS
    for family in (elementwise, views, reductions, indexing, dense, sources, gradients)
]
