"""Each option, defined once, and the files that set them."""
