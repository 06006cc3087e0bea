"""Creating, adding, sharing, opening and removing skills. The package's top level exports the functions."""
