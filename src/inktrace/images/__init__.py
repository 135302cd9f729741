"""Recordings to pictures, and pictures to descriptors. Only `backbones` and `weights` import PyTorch."""
