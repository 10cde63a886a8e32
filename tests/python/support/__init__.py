"""What the op and compiler tests share: data, a NumPy reference, and the comparison."""
