"""torch.compile(backend="cinn") against eager PyTorch."""
