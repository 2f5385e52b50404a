"""What a child process finds under this name, since it inherits sys.path."""

from nnrt.onnxruntime import install

install()
