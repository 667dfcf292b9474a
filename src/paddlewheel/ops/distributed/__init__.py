"""Exchanges between ranks, and what layers that are split over ranks make of them."""
