"""Adapters between coding agents and a session. They translate, and decide nothing."""
