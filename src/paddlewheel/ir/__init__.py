"""The intermediate representation: dtypes, symbolic sizes, op definitions, graphs, and their text form."""
