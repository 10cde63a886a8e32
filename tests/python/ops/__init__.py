"""Each op against NumPy, over dtypes, shapes, attributes and special values."""
