"""Nested, gated skills for deepagents."""

from .middleware import NestedSkillsMiddleware

__all__ = ["NestedSkillsMiddleware"]
