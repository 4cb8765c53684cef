"""Rules as data: the shipped packs, the user's own and a project's."""
