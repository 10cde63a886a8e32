"""Single nodes with random opsets, attributes, shapes and values, of which ONNX's tests have few.

`python -m onnx_models.random_nodes` runs many more than the test suite does.
"""
