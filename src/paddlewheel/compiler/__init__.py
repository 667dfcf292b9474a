"""From a block to a plan: passes, fusion, layout and the hoisting of what depends on weights alone."""
