"""Let agents ask opencode, and let opencode ask them."""

from .inbound import install_ask_qa
from .outbound import opencode_tool

__all__ = ["install_ask_qa", "opencode_tool"]
