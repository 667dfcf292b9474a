"""Graph networks: passing messages along edges, sampling neighbours, and numbering subgraphs."""
