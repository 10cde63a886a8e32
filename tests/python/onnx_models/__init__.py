"""Tests of cinn.onnx. A folder named `onnx` would hide that package."""
