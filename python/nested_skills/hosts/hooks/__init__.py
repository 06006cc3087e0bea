"""Codex, Gemini CLI and Claude Code, which start a command of ours for each event in a conversation.

All but `setup` runs around every tool call, so it imports next to nothing.
"""
