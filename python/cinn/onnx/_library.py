"""The `onnx` package and those that come with it, or an error that says how to get them."""

try:
    import ml_dtypes
    import onnx
    import onnx.backend.base
    from google.protobuf.message import DecodeError
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "cinn.onnx needs the onnx package; install it with: pip install 'cinn[onnx]'",
        name=error.name,
    ) from error

__all__ = ["DecodeError", "ml_dtypes", "onnx"]
