"""All that a model reads: the catalog, announcements, a skill's content and the scope table."""
