"""Reach Feishu or Lark, and be reached from there."""

from .bridge import LarkBridge
from .client import LarkClient

__all__ = ["LarkBridge", "LarkClient"]
