"""Finding skills: the walk, a view that follows the disk, validation and explanations."""
