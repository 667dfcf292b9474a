"""What the compiler asks of a back end, and the terms that they share: places, formulas, launches, steps."""
