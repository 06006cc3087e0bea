"""Gating at work on the example monorepo."""

from pathlib import Path

import nested_skills as ns

root = Path(__file__).with_name("monorepo")
session = ns.Session(root)
print(f"The tree has {len(ns.discover(root).skills)} skills. The model starts with: {', '.join(session.listed())}")

for path in ("packages/api/src/handler.ts", "packages/api/src/routes.ts", "packages/web/src/app.tsx"):
    news = session.touch(path)
    print(f"\nThe agent touches {path}.")
    print(f"\n{news.text}" if news else "Nothing is new.")

print(f"\nThe catalog has not changed, so the prompt is still cached:\n\n{session.catalog()}")
print(f"\nThe model loads a skill:\n\n{session.load('db-migrations')}")
