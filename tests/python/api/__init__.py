"""The Python API: its objects, its errors and the arrays it takes. Ops are tested elsewhere."""
