"""Who may see, load and change a skill: trust, permissions and the guard."""
