"""The game's rules and file format. Needs numpy only, and works in the game's axes (Y up)."""
