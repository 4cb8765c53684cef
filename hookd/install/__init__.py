"""Wiring hookd into agents and service managers, and out again. It plans first, then applies."""
