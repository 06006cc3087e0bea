"""opencode 1 and 2: `plugin/` runs inside either, and forwards its hooks to `adapter`, in `serve --opencode`."""
