"""Which words belong together, and how are they related?"""
