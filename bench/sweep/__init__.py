"""Many architectures, in every format that PyTorch writes, against PyTorch's answers."""
