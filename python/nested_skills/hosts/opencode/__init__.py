"""opencode: `plugin.js` runs inside it and forwards its hooks to `adapter`, in `nested-skills serve --opencode`."""
