"""Audio files: finding them in a folder, and reading their sound and their tags."""
