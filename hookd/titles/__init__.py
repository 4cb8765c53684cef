"""Tab titles: what they say, and the terminal that shows them."""
