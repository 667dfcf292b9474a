"""What exists only because programs and toolkits reach into Paddle's semi-private modules."""
