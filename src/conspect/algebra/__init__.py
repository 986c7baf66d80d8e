"""Matrices whose rows are documents or words: their axes, neighbours and clusters."""
