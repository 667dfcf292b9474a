"""Ops that rearrange elements: views, joining and splitting, padding and repetition."""
