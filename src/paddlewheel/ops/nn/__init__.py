"""The ops of neural network layers. Normalisation and losses are families of their own."""
