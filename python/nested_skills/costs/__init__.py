"""What skills cost in tokens, and what gating saves."""

from .measure import cost
from .report import CostReport

__all__ = ["CostReport", "cost"]
