"""Paddle's semi-private core: modes, programs and variables."""
