"""Small tools that know nothing of skills: paths, folders, atomic writes, the log and wording."""
