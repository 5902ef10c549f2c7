"""The shipped models, and how model files are read and run."""

import os

# ONNX Runtime reports to its maker over the network, unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
