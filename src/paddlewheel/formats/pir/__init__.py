"""PIR, the JSON form of a program."""
