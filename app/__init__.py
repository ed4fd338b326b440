"""The Skillyard server."""

import os

# These libraries report to their vendors unless told not to, and they read the switch when they
# are imported. This file runs before any module that could import them.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
